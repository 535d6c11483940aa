-- The token bucket and the leaky bucket, which admit alike. BucketState.java is the same algorithm in Java.
--
-- State: the tokens in use, as `used` whole ones plus `fraction`/period, and the `rate` in tokens a
-- period at which they drain. Counting what is used, not what is left, lets it outlive a change of
-- limit. Nothing is rounded, so nothing drifts.
--
-- A faster rate applies at once. A slower one applies from the first request that it admits: so a
-- downgrade causes no long lock-out, and switching between two tiers does not erase any usage.
--
-- The receipt is the time when the bucket would be full. A refund is at most what would not have
-- drained by now: the rest has come back already, and giving it again would free others' tokens.
-- A leaky bucket takes back only its last slot, or a newcomer would share one with a waiting request.
--
-- Stored: <the time when the bucket is full, 16 digits><rate>[.<fraction of a microsecond * rate>]
-- The rate is its leading digits and then its count of trailing zeros: 2000 is "23". For everyday
-- limits the value is thus a 64-bit integer, which Redis keeps in 16 bytes. As the stored time is
-- in the future, a clock that steps back only makes the debt look larger.
algorithms[1] = function(capacity, count, period, leaky)
  local count_text, zeros = count, 0
  while count_text % 10 == 0 and zeros < 9 do
    count_text, zeros = count_text / 10, zeros + 1
  end
  count_text = format('%d%d', count_text, zeros)

  -- Returns the new `used` and `fraction`, or nothing if they stay.
  local function adjust(used, fraction, rate, cost, full_at_then)
    if cost > 0 then
      local most = math.min(MAX_USED, (divide(FAR / 2, rate, 0, period))) -- as in Bucket.java
      return math.max(used, math.min(used + cost, most)), fraction
    elseif full_at_then > now and used + fraction > 0
      and (leaky == 0 or full_at_then == now + divide_up(used, period, fraction, rate)) then
      local back, back_fraction = divide(full_at_then - now, rate, 0, period)
      if back >= -cost then
        back, back_fraction = -cost, 0
      end
      fraction = fraction - back_fraction
      used = used - back - (fraction < 0 and 1 or 0)
      return math.max(0, used), used < 0 and 0 or fraction % period
    end
  end

  -- Most buckets are full, and a request leaves them all with the same value.
  local last_micros, last_rate, last_value

  return function(key, cost, token, action)
    local used, fraction, rate, rate_text, changed = 0, 0, count, count_text, false
    local value = values[key]
    local full_at = value and tonumber(sub(value, 1, 16))
    if full_at and full_at >= now and full_at < now + FAR and full_at % 1 == 0 then
      local stored_rate, text, micro_fraction = count, sub(value, 17), 0
      if text ~= count_text then
        local digits, power, after_point = match(text, '^([1-9]%d*)(%d)%.?(%d*)$')
        stored_rate = digits and tonumber(digits) * 10 ^ tonumber(power) or 0
        text, micro_fraction = digits and digits .. power, digits and tonumber(after_point) or 0
      end
      if stored_rate <= 1e12 and micro_fraction < stored_rate and full_at - now + micro_fraction > 0 then
        used, fraction = divide(full_at - now, stored_rate, micro_fraction, period)
        changed = stored_rate < count
        if stored_rate > count then
          rate, rate_text = stored_rate, text
        end
      end
    end

    local wait = 0
    if cost > 0 and action ~= ADJUST then
      local excess = used + cost - capacity
      wait = cost > capacity and NEVER or excess < 0 and 0 or divide_up(excess, period, fraction, rate)
      if leaky == 1 then
        wait = math.max(wait, divide_up(used, period, fraction, rate) - token)
      end
    end

    if all_fit(wait == 0) and cost ~= 0 and action ~= PEEK then
      if action == ADJUST then
        local new_used, new_fraction = adjust(used, fraction, rate, cost, token)
        used, fraction, changed = new_used or used, new_fraction or fraction, new_used or changed
      else
        used, rate, rate_text, changed = used + cost, count, count_text, true
      end
    end

    local micros, micro_fraction = divide(used, period, fraction, rate)
    if changed then
      if micros ~= last_micros or rate ~= last_rate then
        last_micros, last_rate, last_value = micros, rate, format('%016d%s', now + micros, rate_text)
      end
      values[key] = micro_fraction > 0 and format('%s.%d', last_value, micro_fraction) or last_value
      lives[key] = time_to_live(micros)
    end
    local remaining = capacity - used - (fraction > 0 and 1 or 0)
    local reset = micro_fraction > 0 and micros + 1 or micros
    return wait, remaining, reset, now + reset
  end
end

