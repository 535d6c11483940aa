-- The calendar quota. QuotaState.java is the same algorithm in Java.
--
-- State: what is `used` of the period that `ends` at that time. A second key holds the same for the
-- last closed period, whose end is also when the present one began. The receipt is the time of the
-- charge, so an adjustment finds its period wherever the end has been moved to.
--
-- A check with a billing anchor moves the end to its own calendar's. An adjustment does not, since
-- its anchor is as old as its charge. A stored end that is the calendar's following one stays too:
-- a clock that steps back opens no new period.
--
-- Stored, in both keys: <the end in epoch milliseconds, 13 digits><used>
local READ_CLOSED, SOFT, ANCHORED = 3, 1, 2
local LONGEST_RETENTION = 35 * 86400 * 1e6
local NEEDS_CLOSED_KEY = -1 -- the receipt of a check that cannot do without it; see KeyByKey.java

local function load_period(value)
  local millis, count = match(value or '', '^(%d%d%d%d%d%d%d%d%d%d%d%d%d)(%d+)$')
  local ends = millis and millis * 1000
  if ends and ends < now + FAR then
    return ends, math.min(tonumber(count), MAX_USED)
  end
  return nil, 0
end

local function add_to_period(used, cost)
  used = used + cost
  return used < 0 and 0 or used > MAX_USED and MAX_USED or used
end

-- Lua knows no calendar, so it is given five times in a row at which a period begins.
algorithms[6] = function(capacity, flags, unanchored_start, last_start, input, at)
  local start, next_end, following_end, spare_end, after = struct.unpack('<dddd', input, at)
  if now < start or now >= following_end then
    return nil
  elseif now >= next_end then
    last_start, start, next_end, following_end = start, next_end, following_end, spare_end
  end
  local soft, anchored = flags % 2 == SOFT, flags >= ANCHORED
  local retention = math.min(2 * (following_end - next_end), LONGEST_RETENTION) -- as in CalendarQuota.java

  return function(key, cost, token, action)
    local has_closed_key = KEYS[key + 1] == KEYS[key] .. ':c'
    local stored_end, stored_used = load_period(values[key])
    local stored_closed_end, stored_closed_used = load_period(has_closed_key and values[key + 1])
    local ends, used, closed_end, closed_used = stored_end, stored_used, stored_closed_end, stored_closed_used
    local closes = used > 0 and ends <= now

    if not has_closed_key and (closes or action == READ_CLOSED or (action == ADJUST and token > 0 and token < start)) then
      all_fit(false)
      return NEVER, 0, 0, NEEDS_CLOSED_KEY
    end

    if closes then
      closed_end, closed_used = ends, used
    end
    if not ends or ends <= now then
      ends, used = next_end, 0
    end
    if used == 0 and (closed_end or 0) <= last_start then -- a whole period has passed unused
      closed_end, closed_used = start, 0
    elseif not closed_end then -- opened by version 0.1, which has one key and no anchors
      closed_end = (ends == next_end or not anchored) and start or math.min(unanchored_start, now)
    end
    if anchored and action ~= ADJUST and ends ~= following_end then
      ends = next_end
    end

    local wait = 0
    if cost > 0 and action ~= ADJUST and not soft and used + cost > capacity then
      wait = cost > capacity and NEVER or ends - now
    end

    local writes = all_fit(wait == 0) and action ~= PEEK and cost ~= 0
    if writes and (action ~= ADJUST or token == 0 or token >= closed_end) then
      used = add_to_period(used, cost)
    elseif writes and token >= last_start then
      closed_used = add_to_period(closed_used, cost)
    end

    if writes or stored_end then
      local moved = ends ~= stored_end
      if moved or used ~= stored_used then
        values[key], lives[key] = format('%013d%d', ends / 1000, used), time_to_live(ends + retention - now)
      end
      if has_closed_key and (moved or closed_end ~= stored_closed_end or closed_used ~= stored_closed_used) then
        values[key + 1] = format('%013d%d', math.floor(closed_end / 1000), closed_used)
        lives[key + 1] = time_to_live(ends + retention - now)
      end
    end
    if action == READ_CLOSED then
      return 0, capacity - closed_used, ends - closed_end, closed_end
    end
    return wait, capacity - used, used > 0 and ends - now or 0, now > closed_end and now or closed_end
  end, after
end

