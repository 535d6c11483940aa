-- The sliding window log. SlidingLogState.java is the same algorithm in Java.
--
-- Stored: a list with one entry for each call that charged, whatever the cost, oldest first. An entry
-- packs its time (the receipt), the running total of costs, and its own cost. The totals make the use
-- a subtraction, and the wait a binary search. Times never decrease, even if the clock does.
--
-- State: the index `live` of the first entry within the period; the total `before` it; the `total` and
-- time (`newest`) of the last entry; and what this call has `added`, which is logged as one entry.
algorithms[4] = function(capacity, period, most)
  require_commands('LINDEX/2', 'LRANGE/3', 'LTRIM/3', 'RPUSH/2', 'PEXPIRE/2', 'DEL/1')

  local ENTRY, ENTRY_BYTES = '<I7dH', 17
  local pack, read = struct.pack, struct.unpack

  -- Set by an entry that is not one of ours, and cleared by `discard`.
  local damaged = false

  -- Such an entry reads as later than any other, which ends a search.
  local function decode(packed)
    if type(packed) == 'string' and #packed == ENTRY_BYTES then
      local time, total, cost = read(ENTRY, packed)
      if time < now + FAR and total >= cost and total < NEVER / 2 and total % 1 == 0 then
        return time, total, cost
      end
    end
    damaged = true
    return NEVER, NEVER, 0
  end

  local function entry(key, index)
    return decode(call('LINDEX', key, format('%d', index)))
  end

  -- `stale` means that the key exists, and all that it holds is out of date or is not a log.
  local function discard(state, stale)
    state.stale, state.live, state.before, state.total, state.newest, state.added = stale, 0, 0, 0, 0, 0
    damaged = false
  end

  -- The first index from `low` on at which an entry's time or total is above the bound. It is
  -- usually near, so the step doubles until it has passed it.
  local function search(key, low, by_total, bound)
    local step, high = 1, nil
    while not high or low < high do
      local index = high and (low + high - (low + high) % 2) / 2 or low + step - 1
      local packed = call('LINDEX', key, format('%d', index))
      local time, total = NEVER, NEVER
      if packed then
        time, total = decode(packed)
      end
      if (by_total and total or time) > bound then
        high = index
      else
        low, step = index + 1, step * 2
      end
    end
    return low
  end

  local function refresh(state)
    local key, expired = state.key, now - period
    local last = redis.pcall('LINDEX', key, '-1')
    local time, total, cost = decode(last)
    if damaged or time <= expired then
      state.foreign = type(last) == 'table'
      return discard(state, last ~= false)
    end
    state.stale, state.live, state.total, state.newest, state.added = false, 0, total, time, 0
    time, total, cost = decode(call('LINDEX', key, '0'))
    if time <= expired then
      state.live = search(key, 1, false, expired)
      time, total, cost = entry(key, state.live)
    end
    state.before = total - cost
    if damaged or total > state.total then
      discard(state, true)
    end
  end

  local function load(number)
    local state = { number = number, key = KEYS[number], live = 0, before = 0, total = 0, newest = 0, added = 0, stale = false }
    refresh(state)
    return state
  end

  local function wait_for(state, cost)
    local must_expire = state.total + state.added + cost - capacity
    if must_expire <= state.before then
      return 0
    end
    local time = state.newest
    if must_expire <= state.total then
      time = entry(state.key, search(state.key, state.live, true, must_expire - 1))
      if damaged or time <= now - period then
        discard(state, true)
        return 0
      end
    end
    return time + period - now
  end

  local function save(state)
    local key = state.key
    if state.foreign or (state.stale and state.added == 0) then
      call('DEL', key)
      state.foreign = false
    end
    if state.added > 0 then
      call('RPUSH', key, pack(ENTRY, state.newest, state.total + state.added, state.added))
      call('PEXPIRE', key, time_to_live(state.newest + period - now))
      if state.stale then
        call('LTRIM', key, '-1', '-1')
      end
    end
    if state.live > 0 then
      call('LTRIM', key, format('%d', state.live), '-1')
    end
  end

  -- Rewrites the entries since the charge. Unlike all else it writes at once, as it must read them.
  local function refund(state, cost, logged_at)
    local key = state.key
    if savers[state.number] then
      save(state)
      savers[state.number] = nil
    end
    local from = search(key, 0, false, logged_at - 1)
    local since, kept, taken = call('LRANGE', key, format('%d', from), '-1'), {}, 0
    for i = 1, #since do
      local time, total, own = decode(since[i])
      local take = time == logged_at and math.min(own, cost - taken) or 0
      taken = taken + take
      if take < own and not damaged then
        kept[#kept + 1] = pack(ENTRY, time, total - taken, own - take)
      end
    end
    if damaged then
      return discard(state, true)
    elseif taken > 0 and from == 0 and #kept == 0 then
      savers[state.number] = save
      return discard(state, true)
    elseif taken > 0 then
      if from > 0 then
        call('LTRIM', key, '0', format('%d', from - 1))
      end
      for i = 1, #kept, 1000 do
        call('RPUSH', key, unpack(kept, i, math.min(i + 999, #kept)))
      end
      if from == 0 then
        call('LTRIM', key, format('%d', #since), '-1')
      end
      call('PEXPIRE', key, time_to_live(state.newest + period - now))
    end
    refresh(state)
  end

  return function(key, cost, token, action)
    local state = type(values[key]) == 'table' and values[key] or load(key)
    values[key] = state

    local wait = 0
    if cost > 0 and action ~= ADJUST then
      wait = cost > capacity and NEVER or wait_for(state, cost)
    end

    if all_fit(wait == 0) and action ~= PEEK then
      if cost > 0 then
        -- Settling can log more than the capacity; `most` bounds the entries even then.
        local room = most - (state.total + state.added - state.before)
        if room > 0 then
          state.added = state.added + (cost < room and cost or room)
          state.newest = state.newest > now and state.newest or now
        end
        savers[key] = save
      elseif cost < 0 and token > now - period and state.newest > 0 then
        refund(state, -cost, token)
      end
    end
    local remaining = capacity - (state.total + state.added - state.before)
    local reset = state.newest > 0 and state.newest + period - now or 0
    return wait, remaining, reset, state.newest
  end
end

