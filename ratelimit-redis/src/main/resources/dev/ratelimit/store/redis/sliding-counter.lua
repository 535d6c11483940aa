-- The sliding window counter. SlidingCounterState.java is the same algorithm in Java.
--
-- State: the counts of the `current` fixed window, which `ends` at the time that is also the receipt,
-- and of the `previous` one. The estimate is the current count, plus the previous one by the share of
-- its window that the last period overlaps, rounded up.
--
-- Stored: <the end in epoch milliseconds, 13 digits><current><previous>, both padded to one width
algorithms[3] = function(capacity, period)
  local layouts = {}

  local function encode(ends, current, previous)
    local larger, width, bound = math.max(current, previous), 1, 10
    while larger >= bound do
      width, bound = width + 1, bound * 10
    end
    layouts[width] = layouts[width] or format('%%013d%%0%dd%%0%dd', width, width)
    return format(layouts[width], ends / 1000, current, previous)
  end

  return function(key, cost, token, action)
    local ends, current, previous = now - now % period + period, 0, 0
    local value = values[key]
    if value and #value >= 15 and #value <= 39 and #value % 2 == 1 and match(value, '^%d+$') then
      local stored_end, middle = sub(value, 1, 13) * 1000, (#value + 13) / 2
      if now < stored_end + period and stored_end < now + FAR then
        previous = tonumber(sub(value, 14, middle))
        if now < stored_end then
          ends, current, previous = stored_end, previous, tonumber(sub(value, middle + 1))
        end
      end
    end
    local left = ends - now
    local overlap = left < period and left or period
    local carried = divide_up(previous, overlap, 0, period)

    local wait, room = 0, capacity - cost
    if cost > 0 and action ~= ADJUST and current + carried > room then
      if room < 0 then
        wait = NEVER
      elseif room >= current then -- enough of the previous window slides out
        wait = left - divide(room - current, period, 0, previous)
      else
        wait = left + period - divide(room, period, 0, current)
      end
    end

    if all_fit(wait == 0) and action ~= PEEK then
      local changed = true
      if cost > 0 or (cost < 0 and token == ends and current > 0) then
        current = current + cost
        current = current < 0 and 0 or current > MAX_USED and MAX_USED or current
      elseif cost < 0 and token == ends - period and previous > 0 then
        previous = math.max(0, previous + cost)
        carried = divide_up(previous, overlap, 0, period)
      else
        changed = false
      end
      if changed then
        values[key] = encode(ends, current, previous)
        lives[key] = time_to_live(left + (current > 0 and period or 0))
      end
    end
    local remaining = capacity - current - carried
    return wait, remaining, current > 0 and left + period or previous > 0 and left or 0, ends
  end
end

