-- The concurrency limit. ConcurrencyState.java is the twin.
--
-- Stored: a sorted set of permit ids (the receipts), each scored with the end of its lease. A permit
-- whose lease has ended is dropped, so those of a dead node come back by themselves. Renewing
-- or releasing a permit that is gone does nothing.
--
-- State: how many are `held`, and this call's `changes` by id: true to hold or renew, false to release.
algorithms[5] = function()
  require_commands('ZADD/3', 'ZCARD/1', 'ZREM/2', 'ZREMRANGEBYSCORE/3', 'ZSCORE/2', 'PEXPIRE/2', 'DEL/1')
  local permits = {}

  function permits.limit(capacity, lease, retry)
    return { algorithm = permits, capacity = capacity, lease = lease, retry = retry }
  end

  function permits.load(value, limit, key)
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
    return { key = key, held = held, foreign = foreign, changes = {}, changed_under = false }
  end

  function permits.wait(state, limit, cost)
    return cost > 0 and state.held >= limit.capacity and limit.retry or 0
  end

  local function is_held(state, id)
    if state.changes[id] ~= nil or state.held == 0 then
      return state.changes[id]
    end
    return not state.foreign and call('ZSCORE', state.key, format('%d', id))
  end

  function permits.settle(state, limit, cost, id, adjusting)
    local known = cost ~= 0 and id ~= 0 and is_held(state, id)
    if known or (cost > 0 and id ~= 0 and not adjusting) then
      state.held = state.held + (cost < 0 and -1 or known and 0 or 1)
      state.changes[id], state.changed_under = cost > 0, limit
    end
    return math.max(0, limit.capacity - state.held), 0, id
  end

  function permits.save(state, limit, key)
    if state.foreign or state.held == 0 then
      call('DEL', key)
    end
    local ends
    for id, held in pairs(state.changes) do
      if held then
        ends = ends or format('%d', now + limit.lease)
        call('ZADD', key, ends, format('%d', id))
      end
    end
    for id, held in pairs(state.changes) do
      if not held and state.held > 0 then
        call('ZREM', key, format('%d', id))
      end
    end
    if ends then
      call('PEXPIRE', key, time_to_live(limit.lease))
    end
  end

  return permits
end

