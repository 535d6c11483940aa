package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.memory.MemoryStore;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides charges, all or none: from memory of a refusal, by the store, or by the failure policy.
 */
public final class Engine implements AutoCloseable {

  /** Null if {@link #memory} is the configured store, and not only the fallback. */
  private final @Nullable StoreGuard remote;

  private final MemoryStore memory;
  private final RefusalMemory refusals;
  private final EngineListener listener;

  public Engine(
      @Nullable StoreGuard remote, MemoryStore memory, MicroClock clock, EngineListener listener) {
    this.remote = remote;
    this.memory = memory;
    this.refusals = new RefusalMemory(clock);
    this.listener = listener;
  }

  /** Charges all or none. There is at least one charge, and no two share counts. */
  public Ruling charge(List<Charge> charges) {
    List<Check> checks = checksOf(charges);
    if (remote == null) {
      return report(charges, memory.decideNow(checks), Source.STORE);
    }
    List<Verdict> remembered = refusals.recall(checks);
    if (remembered != null) {
      return report(charges, remembered, Source.LOCAL);
    }
    RefusalMemory.Question question = refusals.ask(checks);
    List<Verdict> verdicts = remote.decide(checks);
    if (verdicts == null) {
      return fallBack(charges);
    }
    refusals.remember(checks, question, verdicts);
    return report(charges, verdicts, Source.STORE);
  }

  /** Gives back what charges took from {@code source}. If the store fails, they stay charged. */
  void refund(List<Charge> charges, Source source) {
    List<Check> checks = new ArrayList<>();
    for (Charge charge : charges) {
      if (source == Source.STORE
          || charge.policy().behavior().onStoreFailure() == OnStoreFailure.LOCAL) {
        charge.costing(0, charge.cost() - charge.paid()).addChecksTo(checks);
      }
    }
    if (remote == null || source == Source.FALLBACK) {
      memory.decideNow(checks);
    } else if (!checks.isEmpty()) {
      remote.decide(checks);
      refusals.refunded(checks);
    }
  }

  /** Gets the store ready for the first request; waits a few seconds at most. */
  public void warmUp() {
    if (remote != null) {
      remote.warmUp();
    }
  }

  /** Returns whether the failure policies are in force. */
  public boolean isDegraded() {
    return remote != null && remote.isDegraded();
  }

  @Override
  public void close() {
    if (remote != null) {
      remote.close();
    }
  }

  private Ruling fallBack(List<Charge> charges) {
    List<Charge> local = new ArrayList<>();
    List<Charge> waved = new ArrayList<>();
    for (Charge charge : charges) {
      OnStoreFailure mode = charge.policy().behavior().onStoreFailure();
      if (mode == OnStoreFailure.DENY && charge.cost() > charge.paid()) {
        count(charge, false, Source.FALLBACK);
        return Ruling.unavailable(charge.policy());
      }
      (mode == OnStoreFailure.LOCAL ? local : waved).add(charge);
    }
    Ruling ruling =
        local.isEmpty()
            ? Ruling.uncounted(charges.get(0).policy(), Source.FALLBACK)
            : report(local, memory.decideNow(checksOf(local)), Source.FALLBACK);
    if (ruling.allowed()) {
      reportAllowed(waved, Source.FALLBACK);
    }
    return ruling;
  }

  /** Tells the listener: of every policy if the request passed, else of those that refused it. */
  private Ruling report(List<Charge> charges, List<Verdict> verdicts, Source source) {
    Ruling ruling = Ruling.of(charges, verdicts, source);
    if (ruling.allowed()) {
      reportAllowed(charges, source);
      return ruling;
    }
    int next = 0;
    for (Charge charge : charges) {
      boolean fits = true;
      for (int i = charge.allowance().counters().size(); i > 0; i--) {
        fits &= verdicts.get(next++).fits();
      }
      if (!fits) {
        count(charge, false, source);
      }
    }
    return ruling;
  }

  private void reportAllowed(List<Charge> charges, Source source) {
    for (Charge charge : charges) {
      // A request that pays in instalments is counted with its first.
      if (charge.paid() == 0) {
        count(charge, true, source);
      }
    }
  }

  private void count(Charge charge, boolean allowed, Source source) {
    charge.policy().count(allowed);
    listener.decided(charge.allowance(), allowed, source);
  }

  private static List<Check> checksOf(List<Charge> charges) {
    List<Check> checks = new ArrayList<>(charges.size());
    for (Charge charge : charges) {
      charge.addChecksTo(checks);
    }
    return checks;
  }
}
