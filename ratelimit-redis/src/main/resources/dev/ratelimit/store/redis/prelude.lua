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
local PEEK, ADJUST = 1, 2
local now, extra_life, values, all_fit -- set once, by decide.lua

-- By the number that LimitEncoding.java sends: a function of a limit's capacity and three numbers of
-- its own. It returns nil if they do not cover `now`, and otherwise the function that decides a check.
-- One that reads more numbers from the input also returns the position after them.
--
--   check(key, cost, token, action) -> wait, remaining, reset, receipt
--
-- 1. It reads the state from `values[key]`, which at first is what MGET found.
-- 2. It works out the wait: 0 if the cost fits, as an adjustment always does.
-- 3. It calls `all_fit(wait == 0)`, which decides the request's other checks.
-- 4. If that returns true it spends, and puts the new state in `values[key]`. A plain value's
--    time to live goes in `lives[key]`; any other state names its function to save it in `savers[key]`.
--
-- Whatever a key holds, a check must not fail, since other callers share the call. Saving adds before
-- it removes: while a Cluster moves a slot, a key that has become empty cannot be written again.
local algorithms, lives, savers = {}, {}, {}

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

-- In milliseconds, with two more for an expiry clock that trails. From 10 ms on it is rounded up to a
-- whole second, so that keys share one text, and a busy key does not expire between requests.
local texts = {}
local function time_to_live(life)
  life = life + extra_life + 2000
  local step = life < 1e4 and 1000 or 1e6
  local millis = (life - life % step + step) / 1000
  local text = texts[millis]
  if not text then
    text = format('%d', millis)
    texts[millis] = text
  end
  return text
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

