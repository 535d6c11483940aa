package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.CheckResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The result of one charge.
 *
 * @param checks a result for each limit, and then one for the ban; empty if nothing was counted
 * @param block the permits on this node that paid for it, if any
 * @param uncounted the decision if the charge was not counted, and otherwise null
 */
public record ChargeResult(
    Charge charge,
    List<CheckResult> checks,
    DecisionSource source,
    @Nullable Block block,
    @Nullable Decision uncounted) {

  /** The headroom of a soft quota. It ranks above every hard limit and below unlimited. */
  private static final long SOFT_HEADROOM = Long.MAX_VALUE - 1;

  /** Permits that a node spends by itself, and reconciles with the store later. */
  public interface Block {
    /** Takes a refund, or returns false if it is too late and the store must take it. */
    boolean takeBack(long amount);

    /** Completes once the block's own payment has been sent, which a late refund must follow. */
    CompletableFuture<Void> paymentSent();
  }

  public ChargeResult(Charge charge, List<CheckResult> checks, DecisionSource source) {
    this(charge, checks, source, null, null);
  }

  public static ChargeResult allowedUncounted(Charge charge, DecisionSource source) {
    return new ChargeResult(
        charge, List.of(), source, null, Decision.uncounted(charge.policy().name()));
  }

  public static ChargeResult refusedUncounted(
      Charge charge, DecisionSource source, Decision.Outcome outcome, Duration retryAfter) {
    return new ChargeResult(
        charge,
        List.of(),
        source,
        null,
        new Decision(
            outcome,
            charge.policy().name(),
            Decision.UNCOUNTED,
            Decision.UNCOUNTED,
            retryAfter,
            Duration.ZERO));
  }

  /** Splits the results of {@link Checks#of} by charge. */
  public static List<ChargeResult> split(
      List<Charge> charges, List<CheckResult> checks, DecisionSource source) {
    if (charges.size() == 1) {
      return List.of(new ChargeResult(charges.get(0), checks, source));
    }
    List<ChargeResult> results = new ArrayList<>(charges.size());
    int from = 0;
    for (Charge charge : charges) {
      results.add(
          new ChargeResult(charge, checks.subList(from, from + charge.checkCount()), source));
      from += charge.checkCount();
    }
    return results;
  }

  public static boolean allFit(List<ChargeResult> results) {
    for (int i = 0; i < results.size(); i++) {
      if (!results.get(i).fits()) {
        return false;
      }
    }
    return true;
  }

  public boolean fits() {
    for (int i = 0; i < checks.size(); i++) {
      if (!checks.get(i).fits()) {
        return false;
      }
    }
    return uncounted == null || uncounted.allowed();
  }

  public boolean isCounted() {
    return uncounted == null;
  }

  public int limitCount() {
    return isCounted() ? charge.allowance().counters().size() : 0;
  }

  public Limit limit(int index) {
    return charge.allowance().counters().get(index).limit();
  }

  /** Returns how much longer the key is banned. */
  public long banMicros() {
    return checks.size() > limitCount() ? checks.get(limitCount()).waitMicros() : 0;
  }

  public ChargeResult bannedFor(long micros) {
    List<CheckResult> banned = new ArrayList<>(checks.subList(0, limitCount()));
    banned.add(new CheckResult(micros, 0, micros, 0));
    return new ChargeResult(charge, banned, source);
  }

  /** Returns this result with the receipts that an earlier one has for its quotas. */
  ChargeResult inQuotaPeriodsOf(ChargeResult earlier) {
    List<CheckResult> dated = new ArrayList<>(checks);
    for (int i = 0; i < limitCount(); i++) {
      if (limit(i) instanceof CalendarQuota) {
        dated.set(i, checks.get(i).withReceipt(earlier.checks.get(i).receipt()));
      }
    }
    return new ChargeResult(charge, dated, source);
  }

  /**
   * Returns the minimum time until the refusal can change. Concurrency limits are left out, because
   * a permit can be released at any time.
   */
  public long certainWaitMicros() {
    long wait =
        uncounted == null ? banMicros() : TimeUnit.MICROSECONDS.convert(uncounted.retryAfter());
    for (int i = 0; i < limitCount(); i++) {
      if (!(limit(i) instanceof Concurrency)) {
        wait = Math.max(wait, checks.get(i).waitMicros());
      }
    }
    return wait;
  }

  /**
   * Returns how long the charge must wait for its slot in each leaky bucket, now or if it is
   * repeated.
   */
  long delayMicros() {
    long delay = 0;
    for (int i = 0; i < limitCount() && charge.due() > 0; i++) {
      if (limit(i) instanceof LeakyBucket bucket) {
        long reset = checks.get(i).resetMicros();
        delay = Math.max(delay, fits() ? bucket.delayMicros(charge.due(), reset) : reset);
      }
    }
    return delay;
  }

  /** Returns the decision in terms of the limit that is nearest to refusing. */
  public Decision decision() {
    if (uncounted != null) {
      return uncounted;
    } else if (charge.allowance().isUnlimited()) {
      return Decision.uncounted(charge.policy().name());
    }
    int index = nearestIndex();
    long wait = waitMicros(index);
    return new Decision(
        outcome(wait),
        charge.policy().name(),
        limit(index).capacity(),
        remaining(index),
        wait == CheckResult.NEVER ? Decision.NEVER : Duration.ofNanos(wait * 1_000),
        Duration.ofNanos(resetMicros(index) * 1_000));
  }

  /** Returns the limit that {@link #decision} is about, if there is one. */
  public @Nullable Limit nearestLimit() {
    return isLimited() ? limit(nearestIndex()) : null;
  }

  /** Returns how many more such charges would pass now. */
  public long headroom() {
    return isLimited() ? headroom(nearestIndex()) : fits() ? Long.MAX_VALUE : 0;
  }

  /** Compares by the longer wait, then by the smaller headroom, and then by the later reset. */
  boolean isNearerToRefusingThan(ChargeResult other) {
    Decision mine = decision();
    Decision theirs = other.decision();
    return isNearer(
        mine.retryAfter().compareTo(theirs.retryAfter()),
        Long.compare(headroom(), other.headroom()),
        mine.resetAfter().compareTo(theirs.resetAfter()));
  }

  private boolean isLimited() {
    return isCounted() && !charge.allowance().isUnlimited();
  }

  private int nearestIndex() {
    int nearest = 0;
    for (int i = 1; i < limitCount(); i++) {
      if (isNearer(
          Long.compare(waitMicros(i), waitMicros(nearest)),
          Long.compare(headroom(i), headroom(nearest)),
          Long.compare(resetMicros(i), resetMicros(nearest)))) {
        nearest = i;
      }
    }
    return nearest;
  }

  private static boolean isNearer(int waitOrder, int headroomOrder, int resetOrder) {
    return waitOrder != 0 ? waitOrder > 0 : headroomOrder != 0 ? headroomOrder < 0 : resetOrder > 0;
  }

  private Decision.Outcome outcome(long waitMicros) {
    if (waitMicros == 0) {
      return Decision.Outcome.ALLOWED;
    } else if (waitMicros == CheckResult.NEVER) {
      return Decision.Outcome.NEVER_FITS;
    }
    return banMicros() > 0 ? Decision.Outcome.BANNED : Decision.Outcome.LIMITED;
  }

  private long waitMicros(int index) {
    return Math.max(checks.get(index).waitMicros(), banMicros());
  }

  private long resetMicros(int index) {
    return Math.max(checks.get(index).resetMicros(), banMicros());
  }

  private long remaining(int index) {
    // After a refusal, the part that the request had paid goes back.
    long refund = waitMicros(index) == 0 ? 0 : charge.paid();
    return banMicros() > 0
        ? 0
        : Math.min(limit(index).capacity(), checks.get(index).remaining() + refund);
  }

  private long headroom(int index) {
    if (!limit(index).canRefuse()) {
      return SOFT_HEADROOM;
    }
    return limit(index) instanceof Concurrency
        ? remaining(index)
        : remaining(index) / Math.max(1, charge.cost());
  }
}
