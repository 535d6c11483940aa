-- The fixed window and the calendar quota. WindowState.java is the twin.
--
-- State: what is `used` of the window that `ends` at that time, which is also the receipt. A stored
-- window holds until it ends, so a clock that steps back opens no new one.
--
-- Stored: <the end in epoch milliseconds, 13 digits><used>
algorithms[2] = function()
  local window = {}

  -- A fixed window sends its period. A quota sends a time and the next two ends after it.
  function window.limit(capacity, period_or_from, first_end, second_end)
    if first_end == 0 then
      return { algorithm = window, capacity = capacity, ends = now - now % period_or_from + period_or_from }
    elseif now >= period_or_from and now < second_end then
      return { algorithm = window, capacity = capacity, ends = now < first_end and first_end or second_end }
    end
  end

  function window.load(value, limit)
    local millis, used = match(value or '', '^(%d%d%d%d%d%d%d%d%d%d%d%d%d)(%d+)$')
    local ends = millis and millis * 1000
    if ends and ends > now and ends < now + FAR then
      return { ends = ends, used = math.min(tonumber(used), MAX_USED), changed_under = false }
    end
    return { ends = limit.ends, used = 0, changed_under = false }
  end

  function window.wait(state, limit, cost)
    return cost > 0 and state.used + cost > limit.capacity and state.ends - now or 0
  end

  function window.settle(state, limit, cost, receipt)
    local used = state.used
    if cost > 0 or (cost < 0 and used > 0 and receipt == state.ends) then
      used = used + cost
      used = used < 0 and 0 or used > MAX_USED and MAX_USED or used
      state.used, state.changed_under = used, limit
    end
    if used == 0 then
      return limit.capacity, 0, 0
    end
    return used < limit.capacity and limit.capacity - used or 0, state.ends - now, state.ends
  end

  function window.save(state, limit, key)
    call('SET', key, format('%013d%d', state.ends / 1000, state.used), 'PX', time_to_live(state.ends - now))
  end

  return window
end

