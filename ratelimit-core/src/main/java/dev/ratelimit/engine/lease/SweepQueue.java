package dev.ratelimit.engine.lease;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Says which leases each sweep visits, so that a lease with nothing due costs a sweep nothing. */
final class SweepQueue {
  static final long SWEEP_MICROS = 100_000;

  /** Every lease is visited this often at least, since the clock can jump. */
  private static final int MOST_SWEEPS_APART = 10;

  /** By the number of their sweep. A lease whose visit was brought forward is in several lists. */
  private final Map<Long, List<Lease>> visits = new HashMap<>();

  private volatile long lastSweep;

  /** Makes sure that the first sweep after this time visits the lease, if no earlier one does. */
  void visitAfter(Lease lease, long micros) {
    long sweeps = Math.max(1, Math.min(MOST_SWEEPS_APART, (micros - 1) / SWEEP_MICROS + 1));
    if (lastSweep + sweeps < lease.nextSweep) {
      add(lease, sweeps);
    }
  }

  /** Starts a sweep, and returns its leases. Each must ask for its next visit. */
  synchronized List<Lease> next() {
    long sweep = lastSweep + 1;
    lastSweep = sweep;
    List<Lease> due = new ArrayList<>();
    for (Lease lease : requireNonNullElse(visits.remove(sweep), List.<Lease>of())) {
      if (lease.nextSweep == sweep) {
        lease.nextSweep = Long.MAX_VALUE;
        due.add(lease);
      }
    }
    return due;
  }

  private synchronized void add(Lease lease, long sweeps) {
    long sweep = lastSweep + sweeps;
    if (sweep < lease.nextSweep) {
      lease.nextSweep = sweep;
      visits.computeIfAbsent(sweep, unused -> new ArrayList<>()).add(lease);
    }
  }
}
