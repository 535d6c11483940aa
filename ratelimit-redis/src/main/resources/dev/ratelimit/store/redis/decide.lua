-- Decides a batch of requests in order, each all or none. It reads the time once and all plain values
-- in one command, and writes each changed key once, at the end, so that an error charges nothing.
--
-- KEYS     the batch's distinct keys; before them, there may be a routing key that no check uses
-- ARGV[1]  little-endian, as Batch.java writes it:
--            the call's id (8 bytes), now (0: use Redis's clock), deadline (0: none), extra time to live, #limits, #checks
--            each limit: algorithm, capacity, three numbers of its own
--            each check: key number, limit number, cost, token, action (+ 4 if it ends its request)
-- Reply    the id and now; then for each check: wait, remaining, reset, receipt. If now is past the
--          deadline, or outside of a quota's calendar, there are no checks, and nothing was charged.

local PEEK, ADJUST, LAST = 1, 2, 4
local read, input, keys = struct.unpack, ARGV[1], KEYS

local id, deadline, limit_count, check_count, at
id, now, deadline, extra_life, limit_count, check_count, at = read('<c8dddHH', input)
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1e6 + time[2]
end
if deadline > 0 and now > deadline then
  return struct.pack('<c8d', id, now)
end

local limits, built = {}, {}
for i = 1, limit_count do
  local number, capacity, a, b, c
  number, capacity, a, b, c, at = read('<Bdddd', input, at)
  built[number] = built[number] or algorithms[number]()
  limits[i] = built[number].limit(capacity, a, b, c)
  if not limits[i] then
    return struct.pack('<c8d', id, now)
  end
end

-- Growing a table and calling into C are Lua's dearest steps. So all checks are read at once, five
-- slots each, and the results, four slots each, overwrite them; states replace their values.
local slots = { read('<' .. string.rep('HHddB', check_count), input, at) }
local states, first_key = call('MGET', unpack(keys)), slots[1]
local loaded, first, written, all_fit = 0, 1, 0, true

for i = 1, check_count * 5, 5 do
  local key, limit, cost, flags = slots[i], limits[slots[i + 1]], slots[i + 2], slots[i + 4]
  local action = flags % LAST
  if key > loaded then -- keys are numbered in the order of their first use
    states[key], loaded = limit.algorithm.load(states[key], limit, keys[key]), key
  end
  local never = cost > limit.capacity and action ~= ADJUST
  local wait = limit.algorithm.wait(states[key], limit, (never or action == ADJUST) and 0 or cost, slots[i + 3])
  if never or wait > 0 then
    all_fit = false
  end
  -- From here on, the last slot holds the wait, or -1 for an adjustment.
  slots[i + 4] = never and NEVER or action == ADJUST and -1 or wait
  if action == PEEK then
    slots[i + 2] = 0
  end

  if flags >= LAST then
    for j = first, i, 5 do
      limit, wait = limits[slots[j + 1]], slots[j + 4]
      slots[written + 2], slots[written + 3], slots[written + 4] =
        limit.algorithm.settle(states[slots[j]], limit, all_fit and slots[j + 2] or 0, slots[j + 3], wait < 0)
      slots[written + 1] = wait < 0 and 0 or wait
      written = written + 4
    end
    first, all_fit = i + 5, true
  end
end

for key = first_key, loaded do
  local limit = states[key].changed_under
  if limit then
    limit.algorithm.save(states[key], limit, keys[key])
  end
end

return struct.pack('<c8d' .. string.rep('dddd', check_count), id, now, unpack(slots, 1, written))
