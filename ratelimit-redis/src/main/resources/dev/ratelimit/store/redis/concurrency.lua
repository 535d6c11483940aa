-- The concurrency limit. ConcurrencyState.java is the same algorithm in Java.
--
-- Stored: a sorted set of permit ids (the receipts), each scored with the end of its lease. A permit
-- whose lease has ended is dropped, so those of a dead node come back by themselves. Renewing
-- or releasing a permit that is gone does nothing.
--
-- State: how many are `held`, and this call's `holds` by id: true to hold or renew, false to release.
algorithms[5] = function(capacity, lease, retry)
  require_commands('ZADD/3', 'ZCARD/1', 'ZREM/2', 'ZREMRANGEBYSCORE/3', 'ZSCORE/2', 'PEXPIRE/2', 'DEL/1')

  local function load(key)
    local held = redis.pcall('ZCARD', key)
    local foreign = type(held) ~= 'number'
    if foreign then
      held = 0
    elseif held > 0 then
      held = held - call('ZREMRANGEBYSCORE', key, '-inf', format('%d', now))
      if held == 0 then
        call('ZCARD', key) -- in a moving slot this fails, while the call can still go again
      end
    end
    return { key = key, held = held, foreign = foreign, holds = {} }
  end

  local function is_held(state, id)
    if state.holds[id] ~= nil or state.held == 0 then
      return state.holds[id]
    end
    return not state.foreign and call('ZSCORE', state.key, format('%d', id))
  end

  local function save(state)
    local key = state.key
    if state.foreign or state.held == 0 then
      call('DEL', key)
    end
    local ends
    for id, held in pairs(state.holds) do
      if held then
        ends = ends or format('%d', now + lease)
        call('ZADD', key, ends, format('%d', id))
      end
    end
    for id, held in pairs(state.holds) do
      if not held and state.held > 0 then
        call('ZREM', key, format('%d', id))
      end
    end
    if ends then
      call('PEXPIRE', key, time_to_live(lease))
    end
  end

  return function(key, cost, id, action)
    local state = type(values[key]) == 'table' and values[key] or load(KEYS[key])
    values[key] = state

    local wait = 0
    if cost > 0 and action ~= ADJUST then
      wait = cost > capacity and NEVER or state.held >= capacity and retry or 0
    end

    if all_fit(wait == 0) and action ~= PEEK and cost ~= 0 and id ~= 0 then
      local known = is_held(state, id)
      if known or (cost > 0 and action ~= ADJUST) then
        state.held = state.held + (cost < 0 and -1 or known and 0 or 1)
        state.holds[id], savers[key] = cost > 0, save
      end
    end
    return wait, capacity - state.held, 0, id
  end
end

