-- The sliding window counter. SlidingCounterState.java is the twin.
--
-- State: the counts of the `current` fixed window, which `ends` at the time that is also the receipt,
-- and of the `previous` one. The estimate is the current count, plus the previous one by the share of
-- its window that the last period overlaps, rounded up.
--
-- Stored: <the end in epoch milliseconds, 13 digits><current><previous>, both padded to one width
algorithms[3] = function()
  local counter = {}

  function counter.limit(capacity, period)
    return { algorithm = counter, capacity = capacity, period = period }
  end

  function counter.load(value, limit)
    local period = limit.period
    local state = { ends = now - now % period + period, current = 0, previous = 0, changed_under = false }
    if value and #value >= 15 and #value <= 39 and #value % 2 == 1 and match(value, '^%d+$') then
      local ends, middle = sub(value, 1, 13) * 1000, (#value + 13) / 2
      if now < ends + period and ends < now + FAR then
        local current = tonumber(sub(value, 14, middle))
        if now < ends then
          state.ends, state.current, state.previous = ends, current, tonumber(sub(value, middle + 1))
        else
          state.previous = current
        end
      end
    end
    return state
  end

  local function estimate(state, period)
    local left = state.ends - now
    return state.current + divide_up(state.previous, left < period and left or period, 0, period)
  end

  function counter.wait(state, limit, cost)
    local period, room = limit.period, limit.capacity - cost
    if cost == 0 or estimate(state, period) <= room then
      return 0
    elseif room >= state.current then -- enough of the previous window slides out
      return state.ends - now - divide(room - state.current, period, 0, state.previous)
    end
    return state.ends - now + period - divide(room, period, 0, state.current)
  end

  function counter.settle(state, limit, cost, receipt)
    local ends, period = state.ends, limit.period
    if cost > 0 or (cost < 0 and receipt == ends and state.current > 0) then
      local current = state.current + cost
      state.current, state.changed_under = current < 0 and 0 or current > MAX_USED and MAX_USED or current, limit
    elseif cost < 0 and receipt == ends - period and state.previous > 0 then
      state.previous, state.changed_under = math.max(0, state.previous + cost), limit
    end
    local remaining = limit.capacity - estimate(state, period)
    local reset = state.current > 0 and ends - now + period or state.previous > 0 and ends - now or 0
    return remaining > 0 and remaining or 0, reset, ends
  end

  local layouts = {}

  function counter.save(state, limit, key)
    local larger, width, bound = math.max(state.current, state.previous), 1, 10
    while larger >= bound do
      width, bound = width + 1, bound * 10
    end
    layouts[width] = layouts[width] or format('%%013d%%0%dd%%0%dd', width, width)
    local value = format(layouts[width], state.ends / 1000, state.current, state.previous)
    call('SET', key, value, 'PX', time_to_live(state.ends - now + (state.current > 0 and limit.period or 0)))
  end

  return counter
end

