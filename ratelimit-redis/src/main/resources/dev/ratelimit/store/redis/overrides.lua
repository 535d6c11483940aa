-- Format 2 of the overrides: pages of items, and a log of the latest changes. OverrideStore.java says
-- what each operation does. No call reads or writes more than a few pages.
--
-- KEYS     after a routing key, if there is one: the head, the log, and the operation's own keys
-- ARGV[1]  little-endian, as RedisOverrides.java writes it: the call's id (8 bytes), the operation,
--          now (0: use Redis's clock), the number of its own keys, the position that the caller knows,
--          and for each item the number of its page among those keys, its life, its id and its text
-- Reply    the id, the head, and what the operation adds
--
-- The head  the log's last position: the id of the call that wrote it, and the number of changes
-- The log   a list, each entry a position and the item that came after it
-- A page    as a record set in records.lua: a version, then <end><id><text> for each item

local CHANGES, LOAD, REPLACE_IF_UNCHANGED, ADD_MISSING, ANNOUNCE = 0, 1, 3, 4, 5 -- 2 replaces
local LOG_LENGTH, CHANGES_PER_READ = 20000, 500 -- as in OverrideStore.java
local LOG_LIFE_MILLIS, PAGE_BYTES, LOAD_BYTES = '3600000', 2 ^ 18, 2 ^ 16
local NEVER, ITEM, POSITION = 2 ^ 53, '<dHc0Hc0', '<c8d'
local START = string.rep('\0', 16)

local call, format, sub, pack = redis.call, string.format, string.sub, struct.pack
local unpack = table.unpack or unpack

local id, operation, now, own_keys, known, items_at = struct.unpack('<c8BdBc16', ARGV[1])
local before_own = #KEYS - math.floor(own_keys)
local head_key, log_key = KEYS[before_own - 1], KEYS[before_own]

if now == 0 then
  local time = call('TIME')
  now = time[1] * 1e6 + time[2]
end

local function sequence_of(position)
  local _, sequence = struct.unpack(POSITION, position)
  return sequence
end

local found = operation == CHANGES and call('MGET', head_key, KEYS[#KEYS]) or call('MGET', head_key)
local head = found[1]
local stored_sequence = head and #head == 16 and sequence_of(head) or 0
if not (stored_sequence >= 1 and stored_sequence < NEVER and stored_sequence % 1 == 0) then
  head = START
end

-- Runs a command on the log. A key of another type gives nil instead of an error.
local function on_log(command, ...)
  local reply = redis.pcall(command, log_key, ...)
  if type(reply) ~= 'table' or not reply.err then
    return reply
  elseif not string.find(reply.err, 'WRONGTYPE', 1, true) then
    return call(command, log_key, ...) -- fails the script with Redis's own error
  end
end

-- Its own key is format 1's record set. Adds now, that set's version and, unless the log does not
-- continue from the known position, the next position and the items up to it.
local function changes()
  local version = found[2] and #found[2] >= 8 and sub(found[2], 1, 8) or sub(START, 1, 8)
  local reply = { id, head, pack('<d', now), version, head }
  if known ~= head then
    local behind = sequence_of(head) - sequence_of(known)
    local last = math.min(CHANGES_PER_READ - behind, -1)
    local entries = behind > 0 and on_log('LRANGE', format('%d', -behind), format('%d', last)) or {}
    if not entries[1] or sub(entries[1], 1, 16) ~= known then
      return table.concat(reply, '', 1, 4)
    end
    if #entries > CHANGES_PER_READ then
      reply[5] = sub(table.remove(entries), 1, 16)
    end
    for i, entry in ipairs(entries) do
      reply[5 + i] = sub(entry, 17)
    end
  end
  return table.concat(reply)
end

-- Adds now and the first of the pages, each after its length, until the reply is large enough.
local function load_pages()
  local reply, bytes = { id, head, pack('<d', now) }, 0
  for i = before_own + 1, #KEYS do
    local page = call('MGET', KEYS[i])[1] or ''
    reply[#reply + 1] = pack('<I4', #page)
    reply[#reply + 1] = page
    bytes = bytes + #page
    if bytes >= LOAD_BYTES then
      break
    end
  end
  return table.concat(reply)
end

-- Returns the items that have not ended, and each one's index by its id.
local function read_page(key)
  local stored = call('MGET', key)[1] or ''
  local page, at = { items = {}, ends = {}, index = {}, old_bytes = #stored }, 9
  while at <= #stored do
    local whole, ends, its_id, _, next_at = pcall(struct.unpack, ITEM, stored, at)
    if not whole then
      break -- the rest is damaged
    elseif ends > now then
      local i = #page.items + 1
      page.items[i], page.ends[i], page.index[its_id] = sub(stored, at, next_at - 1), ends, i
    end
    at = next_at
  end
  return page
end

-- Returns whether to log the item. A tombstone is stored only in place of an item, but it is always
-- logged: nodes still hold what Redis has evicted.
local function put(page, item, ends, its_id, is_tombstone)
  local i = page.index[its_id]
  if i and operation == ADD_MISSING then
    return false
  elseif is_tombstone and not i then
    return true
  end
  i = i or #page.items + 1
  page.items[i], page.ends[i], page.index[its_id] = item, ends, i
  page.changed = true
  return true
end

local function save_page(key, page)
  local last_end = now
  for _, ends in ipairs(page.ends) do
    last_end = math.max(last_end, ends)
  end
  if last_end >= NEVER then
    call('SET', key, page.value)
  else
    call('SET', key, page.value, 'PX', format('%d', math.floor((last_end - now) / 1000) + 2))
  end
end

-- Adds 1 if it has written, and then the head in the reply is the new one.
local function write()
  local refusal = id .. head .. '\0'
  if operation == REPLACE_IF_UNCHANGED and known ~= head then
    return refusal
  end
  local pages, entries, position, sequence = {}, {}, head, sequence_of(head)
  while items_at <= #ARGV[1] do
    local number, life, its_id, text
    number, life, its_id, text, items_at = struct.unpack('<BdHc0Hc0', ARGV[1], items_at)
    local ends = math.min(now + life, NEVER)
    local item = pack(ITEM, ends, #its_id, its_id, #text, text)
    local key = operation ~= ANNOUNCE and KEYS[before_own + 1 + number]
    if key then
      pages[key] = pages[key] or read_page(key)
    end
    if not key or put(pages[key], item, ends, its_id, text == '') then
      entries[#entries + 1] = position .. item
      position = pack(POSITION, id, sequence + #entries)
    end
  end
  for _, page in pairs(pages) do
    page.value = page.changed and id .. table.concat(page.items)
    if page.value and #page.value > math.max(PAGE_BYTES, page.old_bytes) then
      return refusal
    end
  end

  if entries[1] then
    -- The log comes first: if the user may not write it, nothing has changed.
    if not on_log('RPUSH', unpack(entries)) then
      call('DEL', log_key)
      call('RPUSH', log_key, unpack(entries))
    end
    call('LTRIM', log_key, format('%d', -LOG_LENGTH), '-1')
    call('PEXPIRE', log_key, LOG_LIFE_MILLIS)
    call('SET', head_key, position)
    for key, page in pairs(pages) do
      if page.value then
        save_page(key, page)
      end
    end
  end
  return id .. position .. '\1'
end

return operation == CHANGES and changes() or operation == LOAD and load_pages() or write()
