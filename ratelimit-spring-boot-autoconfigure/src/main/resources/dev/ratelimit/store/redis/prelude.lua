-- The script is this file, then one file for each algorithm, then decide.lua.
-- Lua's numbers are doubles: every number here is a whole one of at most 2^53, and so exact.
-- All times are microseconds.

local format, sub, match, tonumber = string.format, string.sub, string.match, tonumber

local NEVER = 2 ^ 53
local now -- set once, by decide.lua

-- By the number that Batch.java sends. Each has:
--   load(value, limit)          the state for a stored value, which may be false or unreadable
--   wait(state, limit, cost)    0 if the cost fits now, else the time until it does, or NEVER
--   settle(state, limit, cost)  spends a cost that fits, refunds a negative one, or with 0 only looks;
--                               gives the permits that remain, and the time until all are back
--   save(state, limit)          the value to store, and for how long it matters
-- A state is saved if an algorithm has set its `changed_under` to the limit.
local algorithms = {}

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

