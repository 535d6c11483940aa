package dev.ratelimit.store.memory;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import java.util.HashMap;
import java.util.Map;

/** The concurrency limit, as in {@code concurrency.lua}. */
final class ConcurrencyState extends CounterState<Concurrency> {

  /** When each permit's lease ends, by its id. */
  private final Map<Long, Long> leases = new HashMap<>();

  /** No lease ends before this, so most decisions need not look through them. */
  private long nextEndMicros = Long.MAX_VALUE;

  @Override
  void applyLimit(Concurrency limit, Check.Action action, long now) {
    if (now >= nextEndMicros) {
      leases.values().removeIf(end -> end <= now);
      nextEndMicros = leases.values().stream().min(Long::compare).orElse(Long.MAX_VALUE);
    }
  }

  @Override
  long waitMicros(Concurrency limit, long cost, long permit, long now) {
    return leases.size() < limit.capacity() ? 0 : Concurrency.RETRY_MICROS;
  }

  @Override
  void spend(Concurrency limit, long cost, long permit, long now) {
    if (permit != 0) {
      leases.put(permit, now + Concurrency.LEASE_MICROS);
      nextEndMicros = Math.min(nextEndMicros, now + Concurrency.LEASE_MICROS);
    }
  }

  @Override
  void raise(Concurrency limit, long cost, long permit, long now) {
    if (leases.containsKey(permit)) {
      spend(limit, cost, permit, now);
    }
  }

  @Override
  void refund(Concurrency limit, long cost, long permit, long now) {
    leases.remove(permit);
  }

  @Override
  CheckResult result(Concurrency limit, long waitMicros, long permit, long now) {
    return new CheckResult(waitMicros, limit.capacity() - leases.size(), 0, permit);
  }

  @Override
  long lifeMicros(Concurrency limit, long now) {
    return Concurrency.LEASE_MICROS;
  }

  @Override
  long inUse(Concurrency limit, long now) {
    applyLimit(limit, Check.Action.PEEK, now);
    return leases.size();
  }

  @Override
  void copyFrom(Concurrency limit, CheckResult result, long now) {
    throw new UnsupportedOperationException("Concurrency permits cannot be copied from a result");
  }

  @Override
  int extraBytes() {
    return 128 + 88 * leases.size();
  }
}
