-- The token bucket. TokenBucketCell.java is its twin.
--
-- State: the tokens in use, as `used` whole ones plus `fraction`/period, and the `rate` in tokens a
-- period at which they drain. Counting what is used, not what is left, lets it outlive a change of
-- limit. Nothing is rounded, so nothing drifts.
--
-- A faster rate applies at once. A slower one applies from the first request that it admits: so a
-- downgrade is no long lock-out, and switching between two tiers forgives nothing.
--
-- Stored: <the time when the bucket is full, 16 digits><rate>[.<fraction of a microsecond * rate>]
-- The rate is its leading digits and then its count of trailing zeros: 2000 is "23". For everyday
-- limits the value is thus a 64-bit integer, which Redis keeps in 16 bytes. As the stored time is
-- in the future, a clock that steps back only makes the debt look larger.
do
  local bucket = {}
  algorithms[1] = bucket

  local LATEST = 20 * 366 * 86400 * 1e6 -- no bucket takes this long to fill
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

  function bucket.load(value, limit)
    local used, fraction, rate = 0, 0, limit.count
    local full_at = value and tonumber(sub(value, 1, 16))
    if full_at and full_at >= now and full_at < now + LATEST then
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

  function bucket.wait(state, limit, cost)
    if limit.count > state.rate and state.used + state.fraction > 0 then
      state.rate, state.changed_under = limit.count, limit
    end
    local excess = state.used + cost - limit.capacity
    if excess < 0 or cost <= 0 or (excess == 0 and state.fraction == 0) then
      return 0
    end
    return cost > limit.capacity and NEVER or divide_up(excess, limit.period, state.fraction, state.rate)
  end

  function bucket.settle(state, limit, cost)
    local used, fraction, rate = state.used + cost, state.fraction, state.rate
    if cost ~= 0 then
      if used < 0 then
        used, fraction = 0, 0
        state.fraction = 0
      elseif cost > 0 then
        rate = limit.count
      end
      state.used, state.rate, state.changed_under = used, rate, limit
    end
    local remaining = limit.capacity - used - (fraction > 0 and 1 or 0)
    return remaining > 0 and remaining or 0, divide_up(used, limit.period, fraction, rate)
  end

  function bucket.save(state, limit)
    local rate = state.rate
    local micros, micro_fraction = divide(state.used, limit.period, state.fraction, rate)
    local text = rate_texts[rate] or rate_text(rate)
    if micro_fraction > 0 then
      return format('%016d%s.%d', now + micros, text, micro_fraction), micros + 1
    end
    return format('%016d%s', now + micros, text), micros
  end
end

