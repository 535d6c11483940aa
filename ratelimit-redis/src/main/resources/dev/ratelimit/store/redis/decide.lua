-- Decides a batch of requests in order, each all or none. It reads the time once and all plain values
-- in one command, and writes each changed key once, at the end, so that an error charges nothing.
--
-- KEYS     the batch's distinct keys; before them, there may be a routing key that no check uses.
--          A quota's key is followed by that of its closed period
-- ARGV[1]  little-endian, as Batch.java writes it:
--            the call's id (8 bytes), now (0: use Redis's clock), deadline (0: none), extra time to live, #limits, #checks
--            each limit: algorithm, capacity, three numbers of its own (a quota has seven)
--            each check: key number, limit number, cost, token, action (+ 4 if it ends its request)
-- Reply    the id and now; then for each check: wait, remaining (below 0 past the capacity), reset,
--          receipt. If now is past the deadline, or outside of a quota's calendar, there are no
--          checks, and nothing was charged.

local LAST = 4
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

local limits = {}
for i = 1, limit_count do
  local number, capacity, a, b, c, after
  number, capacity, a, b, c, at = read('<Bdddd', input, at)
  limits[i], after = algorithms[number](capacity, a, b, c, input, at)
  at = after or at
  if not limits[i] then
    return struct.pack('<c8d', id, now)
  end
end

-- Growing a table and calling into C are Lua's slowest steps. So all checks are read at once, five
-- slots each, and the results, four slots each, overwrite them.
local slots = { read('<' .. string.rep('HHddB', check_count), input, at) }
local started, request_fits, request_ends = 0, true, true
values = call('MGET', unpack(keys))

local function decide_next()
  local from, to = started * 5, started * 4
  local flags = slots[from + 5]
  started, request_ends = started + 1, flags >= LAST
  slots[to + 1], slots[to + 2], slots[to + 3], slots[to + 4] =
    limits[slots[from + 2]](slots[from + 1], slots[from + 3], slots[from + 4], flags % LAST)
end

function all_fit(fits)
  request_fits = request_fits and fits
  if not request_ends then
    decide_next()
  end
  return request_fits
end

while started < check_count do
  request_fits = true
  decide_next()
end

for key = 1, #keys do
  if lives[key] then
    call('SET', keys[key], values[key], 'PX', lives[key])
  elseif savers[key] then
    savers[key](values[key])
  end
end

return struct.pack('<c8d' .. string.rep('dddd', check_count), id, now, unpack(slots, 1, started * 4))
