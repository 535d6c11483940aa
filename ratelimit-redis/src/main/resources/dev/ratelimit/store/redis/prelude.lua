-- The script is this file, then one file for each algorithm, then decide.lua.
-- Lua's numbers are doubles: every number here is a whole one of at most 2^53, and so exact.
-- All times are microseconds.
--
-- It runs on Lua 5.1 (Redis, Valkey) and 5.4 (Dragonfly). The second refuses a fraction for %d or as
-- a position in a string, and compares no string with a number.

local format, sub, match, tonumber = string.format, string.sub, string.match, tonumber

local unpack = table.unpack or unpack
local NEVER = 2 ^ 53
local MAX_USED = 2e12 -- as in Limit.java
local FAR = 20 * 366 * 86400 * 1e6 -- a stored time further ahead than this is not one of ours
local call = redis.call
local now, extra_life -- set once, by decide.lua

-- By the number that LimitEncoding.java sends: a function that builds the algorithm, so that a call
-- pays only for those that it uses. An algorithm has:
--   limit(capacity, a, b, c)          a limit from its numbers; nil if they do not cover `now`
--   load(value, limit, key)           the state of a key; MGET's value may be false or unreadable
--   wait(state, limit, cost, token)   0 if a cost from 0 to the capacity fits, else the time until it does
--   settle(state, limit, cost, token, adjusting)
--                                     spends a cost that fits, or adjusts by one, or with 0 only looks;
--                                     gives the permits left, the time until all are back, and a receipt
--   save(state, limit, key)           called if the state's `changed_under` has been set to a limit
-- Whatever a key holds, none of these may fail, since other callers share the call. They add before
-- they remove: while a Cluster moves a slot, a key that has become empty cannot be written again.
local algorithms = {}

-- A command that is refused halfway would leave some keys charged. Redis 7 can tell beforehand.
-- Each is given as NAME/<number of arguments>.
local function require_commands(...)
  for _, name in ipairs(redis.acl_check_cmd and { ... } or {}) do
    local command, words = match(name, '^(%u+)/(%d)$')
    if not redis.acl_check_cmd(command, unpack({ KEYS[1], '0', '0' }, 1, tonumber(words))) then
      error({ err = 'NOPERM the user may not run ' .. command })
    end
  end
end

-- Rounded up, plus the millisecond by which Redis's expiry clock may trail.
local function time_to_live(life)
  life = life + extra_life
  return format('%d', (life - life % 1000) / 1000 + 2)
end

-- The quotient and remainder of (a * b + add) / divisor, exact even if the product is not.
-- b, add and divisor are below 2^45.
local function divide(a, b, add, divisor)
  local dividend = a * b + add
  if dividend < NEVER then
    local remainder = dividend % divisor
    return (dividend - remainder) / divisor, remainder
  end
  -- Long multiplication by b's base-128 digits, reducing at each step.
  local low = a % divisor
  local quotient, remainder, rest = 0, 0, b
  for shift = 42, 0, -7 do
    local place = 2 ^ shift
    local digit = (rest - rest % place) / place
    rest = rest % place
    local sum = remainder * 128 + low * digit
    remainder = sum % divisor
    quotient = quotient * 128 + (sum - remainder) / divisor
  end
  local sum = remainder + add
  remainder = sum % divisor
  return (a - low) / divisor * b + quotient + (sum - remainder) / divisor, remainder
end

local function divide_up(a, b, add, divisor)
  local dividend = a * b + add
  if dividend < NEVER then
    local remainder = dividend % divisor
    return (dividend - remainder) / divisor + (remainder > 0 and 1 or 0)
  end
  local quotient, remainder = divide(a, b, add, divisor)
  return remainder > 0 and quotient + 1 or quotient
end

