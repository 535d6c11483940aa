-- Decides a batch of requests in order, each all or none. It reads the time once and every key in
-- one command, and writes each changed key once, at the end, so that an error leaves nothing behind.
--
-- KEYS     the batch's distinct keys
-- ARGV[1]  big-endian, as Batch.java writes it:
--            now (0: use Redis's clock), deadline (0: none), extra time to live, #limits, #checks
--            each limit: algorithm, count, period, capacity
--            each check: key number, limit number, cost, 1 if it is the last of its request
-- Reply    now; then, unless the deadline has passed, for each check: wait, remaining, reset

local pack, read, input = struct.pack, struct.unpack, ARGV[1]

local given_now, deadline, extra_life, limit_count, check_count, at = read('>dddHH', input)
now = given_now
if now == 0 then
  local time = redis.call('TIME')
  now = time[1] * 1e6 + time[2]
end
local reply = { pack('>d', now) }
if deadline > 0 and now > deadline then
  return reply[1]
end

local limits = {}
for i = 1, limit_count do
  local algorithm, count, period, capacity
  algorithm, count, period, capacity, at = read('>Bddd', input, at)
  limits[i] = { algorithm = algorithms[algorithm], count = count, period = period, capacity = capacity }
end

local values = redis.call('MGET', unpack(KEYS))
local states, key_limits = {}, {}

-- The checks of the request being read.
local size, all_fit = 0, true
local check_states, check_limits, costs, waits = {}, {}, {}, {}

for number = 1, check_count do
  local key, limit_number, cost, last
  key, limit_number, cost, last, at = read('>HHdB', input, at)
  local limit = limits[limit_number]
  local algorithm = limit.algorithm
  local state = states[key]
  if not state then
    state = algorithm.load(values[key], limit)
    states[key], key_limits[key] = state, limit
  end
  algorithm.adopt(state, limit)
  local wait = 0
  if cost > limit.capacity then
    wait = NEVER
  elseif cost > 0 then
    wait = algorithm.wait(state, limit, cost)
  end
  all_fit = all_fit and wait == 0
  size = size + 1
  check_states[size], check_limits[size], costs[size], waits[size] = state, limit, cost, wait

  if last == 1 then
    for i = 1, size do
      state, limit = check_states[i], check_limits[i]
      algorithm = limit.algorithm
      if all_fit and costs[i] ~= 0 then
        algorithm.spend(state, limit, costs[i])
        state.changed = true
      end
      reply[number - size + i + 1] = pack('>ddd', waits[i], algorithm.report(state, limit))
    end
    size, all_fit = 0, true
  end
end

local call = redis.call
for key = 1, #KEYS do
  local state = states[key]
  if state.changed then
    local limit = key_limits[key]
    local value, life = limit.algorithm.save(state, limit)
    -- Rounded up, plus the millisecond by which Redis's expiry clock may trail.
    call('SET', KEYS[key], value, 'PX', format('%d', (life + extra_life) / 1000 + 2))
  end
end

return table.concat(reply)
