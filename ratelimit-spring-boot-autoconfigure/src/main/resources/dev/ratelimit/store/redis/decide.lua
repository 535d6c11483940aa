-- Decides a batch of requests in order, each all or none. It reads the time once and every key in
-- one command, and writes each changed key once, at the end, so that an error leaves nothing behind.
--
-- KEYS     the batch's distinct keys
-- ARGV[1]  little-endian, as Batch.java writes it:
--            now (0: use Redis's clock), deadline (0: none), extra time to live, #limits, #checks
--            each limit: algorithm, count, period, capacity
--            each check: key number, limit number, cost, 1 if it is the last of its request
-- Reply    now; then, unless the deadline has passed, for each check: wait, remaining, reset

local read, input = struct.unpack, ARGV[1]

local given_now, deadline, extra_life, limit_count, check_count, at = read('<dddHH', input)
now = given_now
if now == 0 then
  local time = redis.call('TIME')
  now = time[1] * 1e6 + time[2]
end
if deadline > 0 and now > deadline then
  return struct.pack('<d', now)
end

local limits = {}
for i = 1, limit_count do
  local algorithm, count, period, capacity
  algorithm, count, period, capacity, at = read('<Bddd', input, at)
  limits[i] = { algorithm = algorithms[algorithm], count = count, period = period, capacity = capacity }
end

-- Growing a table and calling into C are Lua's dearest steps. So all checks are read at once, four
-- slots each, and the verdicts, three slots each, overwrite them; states replace their values.
local slots = { read('<' .. string.rep('HHdB', check_count), input, at) }
local states = redis.call('MGET', unpack(KEYS))
local loaded, first, written, all_fit = 0, 1, 0, true

for i = 1, check_count * 4, 4 do
  local key, limit, cost, last = slots[i], limits[slots[i + 1]], slots[i + 2], slots[i + 3]
  if key > loaded then -- keys are numbered in the order of their first use
    states[key], loaded = limit.algorithm.load(states[key], limit), key
  end
  local wait = limit.algorithm.wait(states[key], limit, cost)
  if wait > 0 then
    all_fit = false
  end
  slots[i + 3] = wait

  if last == 1 then
    for j = first, i, 4 do
      limit, wait = limits[slots[j + 1]], slots[j + 3]
      local remaining, reset = limit.algorithm.settle(states[slots[j]], limit, all_fit and slots[j + 2] or 0)
      slots[written + 1], slots[written + 2], slots[written + 3] = wait, remaining, reset
      written = written + 3
    end
    first, all_fit = i + 4, true
  end
end

local call, keys = redis.call, KEYS
for key = 1, loaded do
  local state = states[key]
  local limit = state.changed_under
  if limit then
    local value, life = limit.algorithm.save(state, limit)
    -- Rounded up, plus the millisecond by which Redis's expiry clock may trail.
    call('SET', keys[key], value, 'PX', format('%d', (life + extra_life) / 1000 + 2))
  end
end

return struct.pack('<d' .. string.rep('ddd', check_count), now, unpack(slots, 1, written))
