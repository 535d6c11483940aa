-- The fixed window. WindowState.java is the same algorithm in Java.
--
-- State: what is `used` of the window that `ends` at that time, which is also the receipt. A stored
-- window holds until it ends, so a clock that steps back opens no new one.
--
-- Stored: <the end in epoch milliseconds, 13 digits><used>
algorithms[2] = function(capacity, period)
  local next_end = now - now % period + period

  return function(key, cost, token, action)
    local millis, count = match(values[key] or '', '^(%d%d%d%d%d%d%d%d%d%d%d%d%d)(%d+)$')
    local ends, used = millis and millis * 1000, 0
    if ends and ends > now and ends < now + FAR then
      used = tonumber(count)
      used = used > MAX_USED and MAX_USED or used
    else
      ends = next_end
    end

    local wait = 0
    if cost > 0 and action ~= ADJUST and used + cost > capacity then
      wait = cost > capacity and NEVER or ends - now
    end

    if all_fit(wait == 0) and action ~= PEEK and (cost > 0 or (cost < 0 and used > 0 and token == ends)) then
      used = used + cost
      used = used < 0 and 0 or used > MAX_USED and MAX_USED or used
      values[key], lives[key] = format('%013d%d', ends / 1000, used), time_to_live(ends - now)
    end
    if used == 0 then
      return wait, capacity, 0, 0
    end
    return wait, capacity - used, ends - now, ends
  end
end

