-- Gives scripts the globals of a Redis server, on Lua 5.4. Lua54Proxy.java is at the other end of the
-- standard streams, and both speak Redis's protocol.
--
-- It reads a script with its keys and arguments, writes each command and reads its reply, and ends
-- with "return" or "error" and a value.

local function read()
  local line = io.read('l') or os.exit(0)
  local kind, rest = line:sub(1, 1), line:sub(2, -2)
  if kind == '+' then
    return { ok = rest }
  elseif kind == '-' then
    return { err = rest }
  end
  local number = math.tointeger(tonumber(rest))
  if kind == ':' then
    return number
  elseif number < 0 then
    return false
  elseif kind == '$' then
    return io.read(number + 2):sub(1, -3)
  end
  local list = {}
  for i = 1, number do
    list[i] = read()
  end
  return list
end

local function write(...)
  io.write('*', select('#', ...), '\r\n')
  for _, word in ipairs({ ... }) do
    word = tostring(word)
    io.write('$', #word, '\r\n', word, '\r\n')
  end
  io.flush()
end

redis = {}

function redis.pcall(...)
  write(...)
  return read()
end

function redis.call(...)
  local reply = redis.pcall(...)
  return type(reply) == 'table' and reply.err and error(reply.err) or reply
end

-- The struct library, for little-endian formats. Like the original, it unpacks every number as a float.
struct = {}

function struct.pack(format, ...)
  local values, parts = { ... }, {}
  for option in format:gmatch('%a%d*') do
    local value = values[#parts + 1]
    parts[#parts + 1] = option == 'c0' and value or string.pack('<' .. option, value)
  end
  return table.concat(parts)
end

function struct.unpack(format, data, at)
  local values = {}
  for option in format:gmatch('%a%d*') do
    local value
    value, at = string.unpack(option == 'c0' and ('c%d'):format(table.remove(values)) or '<' .. option, data, at)
    values[#values + 1] = math.type(value) and value + 0.0 or value
  end
  values[#values + 1] = at
  return table.unpack(values)
end

local compiled = {}
while true do
  local input = read()
  local script, key_count = input[1], tonumber(input[2])
  KEYS, ARGV = table.move(input, 3, 2 + key_count, 1, {}), table.move(input, 3 + key_count, #input, 1, {})
  compiled[script] = compiled[script] or assert(load(script, '=script'))
  local succeeded, result = pcall(compiled[script])
  write(succeeded and 'return' or 'error', result)
end
