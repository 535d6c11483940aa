-- The token bucket and the leaky bucket, which admit alike. BucketState.java is the twin.
--
-- State: the tokens in use, as `used` whole ones plus `fraction`/period, and the `rate` in tokens a
-- period at which they drain. Counting what is used, not what is left, lets it outlive a change of
-- limit. Nothing is rounded, so nothing drifts.
--
-- A faster rate applies at once. A slower one applies from the first request that it admits: so a
-- downgrade is no long lock-out, and switching between two tiers forgives nothing.
--
-- The receipt is the time when the bucket would be full. A refund is at most what would not have
-- drained by now: the rest has come back already, and giving it again would free others' tokens.
-- A leaky bucket takes back only its last slot, or a newcomer would share one with a waiting request.
--
-- Stored: <the time when the bucket is full, 16 digits><rate>[.<fraction of a microsecond * rate>]
-- The rate is its leading digits and then its count of trailing zeros: 2000 is "23". For everyday
-- limits the value is thus a 64-bit integer, which Redis keeps in 16 bytes. As the stored time is
-- in the future, a clock that steps back only makes the debt look larger.
algorithms[1] = function()
  local bucket = {}

  local MAX_DRAIN = FAR / 2 -- as in Bucket.java
  local rate_texts, rates = {}, {}

  local function rate_text(rate)
    local digits, zeros = rate, 0
    while digits % 10 == 0 and zeros < 9 do
      digits, zeros = digits / 10, zeros + 1
    end
    local text = format('%d%d', digits, zeros)
    rate_texts[rate], rates[text] = text, rate
    return text
  end

  local function parse_rate(text)
    local digits, zeros, fraction = match(text, '^([1-9]%d*)(%d)%.?(%d*)$')
    if digits then
      local rate = tonumber(digits) * 10 ^ tonumber(zeros)
      if fraction == '' then
        rates[text] = rate
      end
      return rate, tonumber(fraction) or 0
    end
  end

  function bucket.limit(capacity, count, period, leaky)
    return { algorithm = bucket, capacity = capacity, count = count, period = period, leaky = leaky == 1 }
  end

  function bucket.load(value, limit)
    local used, fraction, rate = 0, 0, limit.count
    local full_at = value and tonumber(sub(value, 1, 16))
    if full_at and full_at >= now and full_at < now + FAR and full_at % 1 == 0 then
      local text = sub(value, 17)
      local stored_rate, micro_fraction = rates[text], 0
      if not stored_rate then
        stored_rate, micro_fraction = parse_rate(text)
      end
      if stored_rate and stored_rate <= 1e12 and micro_fraction < stored_rate then
        rate = stored_rate
        used, fraction = divide(full_at - now, rate, micro_fraction, limit.period)
      end
    end
    return { used = used, fraction = fraction, rate = rate, changed_under = false }
  end

  function bucket.wait(state, limit, cost, longest_delay)
    local used, fraction = state.used, state.fraction
    if used + fraction == 0 then
      state.rate = limit.count
      return 0
    elseif limit.count > state.rate then
      state.rate, state.changed_under = limit.count, limit
    end
    if cost == 0 then
      return 0
    end
    local excess = used + cost - limit.capacity
    local wait = excess < 0 and 0 or divide_up(excess, limit.period, fraction, state.rate)
    if limit.leaky then
      return math.max(wait, divide_up(used, limit.period, fraction, state.rate) - longest_delay)
    end
    return wait
  end

  local function adjust(state, limit, cost, full_at_then)
    local used, period = state.used, limit.period
    if cost > 0 then
      local most = math.min(MAX_USED, (divide(MAX_DRAIN, state.rate, 0, period)))
      state.used, state.changed_under = math.max(used, math.min(used + cost, most)), limit
    elseif full_at_then > now and used + state.fraction > 0
      and (not limit.leaky or full_at_then == now + divide_up(used, period, state.fraction, state.rate)) then
      local back, back_fraction = divide(full_at_then - now, state.rate, 0, period)
      if back >= -cost then
        back, back_fraction = -cost, 0
      end
      local fraction = state.fraction - back_fraction
      used = used - back - (fraction < 0 and 1 or 0)
      state.used, state.fraction = math.max(0, used), used < 0 and 0 or fraction % period
      state.changed_under = limit
    end
  end

  function bucket.settle(state, limit, cost, receipt, adjusting)
    if cost ~= 0 then
      if adjusting then
        adjust(state, limit, cost, receipt)
      else
        state.used, state.rate, state.changed_under = state.used + cost, limit.count, limit
      end
    end
    local used, fraction = state.used, state.fraction
    local remaining = limit.capacity - used - (fraction > 0 and 1 or 0)
    local reset = divide_up(used, limit.period, fraction, state.rate)
    return remaining > 0 and remaining or 0, reset, now + reset
  end

  function bucket.save(state, limit, key)
    local rate = state.rate
    local micros, micro_fraction = divide(state.used, limit.period, state.fraction, rate)
    local value = format('%016d%s', now + micros, rate_texts[rate] or rate_text(rate))
    if micro_fraction > 0 then
      value = format('%s.%d', value, micro_fraction)
    end
    call('SET', key, value, 'PX', time_to_live(micros))
  end

  return bucket
end

