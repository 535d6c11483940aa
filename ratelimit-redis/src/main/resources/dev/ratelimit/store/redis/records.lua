-- A script of its own, for what nodes tell each other and for resets. It needs no command that
-- deciding does not, and none of the other files.
--
-- KEYS     a record set, or a count to erase; before it, there may be a routing key
-- ARGV[1]  little-endian, as RedisRecords.java writes it: the call's id (8 bytes), the operation,
--          now (0: use Redis's clock), the version that the caller knows, the most bytes of a record set,
--          and for an item its life in microseconds, its id and its text
-- Reply    the id; unless the caller knows this version, now and the record set follow
--
-- Stored: <version: the id of the call that wrote it> and for each item <its end><id><text>,
-- where the end is a double and each string follows its length in two bytes.

local READ, POST, ERASE, MARK = 0, 1, 2, 3
local NEVER, ITEM = 2 ^ 53, '<dHc0Hc0'
local NO_VERSION = string.rep('\0', 8)

local key = KEYS[#KEYS]
local id, operation, now, known, most_bytes, items_at = struct.unpack('<c8Bdc8d', ARGV[1])

if operation == ERASE then
  redis.call('SET', key, '', 'PX', 1) -- an empty value counts as unused
  return id
end

local records = redis.call('MGET', key)[1]
if not records or #records < 8 then
  records = NO_VERSION
end
if operation == READ and string.sub(records, 1, 8) == known then
  return id
end
if now == 0 then
  local time = redis.call('TIME')
  now = time[1] * 1e6 + time[2]
end

if operation == MARK then
  -- It parses no item, so that it is quick on a large record set.
  local mark = string.sub(ARGV[1], items_at)
  if not string.find(records, mark, 1, true) then
    records = id .. mark .. string.sub(records, 9)
    redis.call('SET', key, records)
  end
elseif operation == POST then
  local parts, last_end = { id }, now
  local function keep(ends, its_id, its_text)
    if ends > now then
      parts[#parts + 1] = struct.pack(ITEM, ends, #its_id, its_id, #its_text, its_text)
      last_end = math.max(last_end, ends)
    end
  end

  local life, item_id, text = struct.unpack(ITEM, ARGV[1], items_at)
  local at = 9
  while at <= #records do
    local whole, ends, its_id, its_text, next_at = pcall(struct.unpack, ITEM, records, at)
    if not whole then
      break -- the rest is damaged
    elseif its_id ~= item_id then
      keep(ends, its_id, its_text)
    end
    at = next_at
  end
  keep(math.min(now + life, NEVER), item_id, text)

  local changed = table.concat(parts)
  if #changed <= most_bytes then
    records = changed
    if last_end >= NEVER then
      redis.call('SET', key, records)
    else
      redis.call('SET', key, records, 'PX', string.format('%d', math.floor((last_end - now) / 1000) + 2))
    end
  end
end
return id .. struct.pack('<d', now) .. records
