package dev.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers refusals on this node until they could change, so that a caller who keeps hammering
 * costs the store one call a second.
 */
final class RefusalMemory {

  /** Bounds how long a refund on another node goes unnoticed. */
  private static final long MAX_AGE_MICROS = 1_000_000;

  private static final int MAX_REFUSALS = 20_000;
  private static final int STRIPES = 1024;

  /** When the store was asked, and how many refunds had been seen by then. */
  record Question(long askedMicros, long refundsSeen) {}

  private record Refusal(
      List<Verdict> verdicts, Question question, long answeredMicros, long validMicros) {}

  private final MicroClock clock;
  private final AtomicLongArray refunds = new AtomicLongArray(STRIPES);
  private final Cache<List<Check>, Refusal> refusals =
      Caffeine.newBuilder().maximumSize(MAX_REFUSALS).executor(Runnable::run).build();

  RefusalMemory(MicroClock clock) {
    this.clock = clock;
  }

  /** Returns the verdicts as the store would give them now, or null if it must be asked. */
  @Nullable List<Verdict> recall(List<Check> checks) {
    Refusal refusal = refusals.getIfPresent(checks);
    if (refusal == null) {
      return null;
    }
    // The store decided between the question and the answer. Counting the validity from the first
    // and the wait from the second, nothing is refused too long and no retry comes too early.
    long now = clock.nowMicros();
    long age = now - refusal.answeredMicros;
    if (age < 0
        || now - refusal.question.askedMicros >= refusal.validMicros
        || refundsSeen(checks) != refusal.question.refundsSeen) {
      refusals.invalidate(checks);
      return null;
    }
    List<Verdict> aged = new ArrayList<>(checks.size());
    for (Verdict verdict : refusal.verdicts) {
      long wait = verdict.waitMicros();
      aged.add(
          new Verdict(
              wait == Verdict.NEVER ? wait : Math.max(0, wait - age),
              verdict.remaining(),
              Math.max(0, verdict.resetMicros() - age)));
    }
    return aged;
  }

  /** Call it before the store is asked. */
  Question ask(List<Check> checks) {
    return new Question(clock.nowMicros(), refundsSeen(checks));
  }

  /** Remembers the answer if it is a refusal. */
  void remember(List<Check> checks, Question question, List<Verdict> verdicts) {
    long wait = 0;
    for (Verdict verdict : verdicts) {
      wait = Math.max(wait, verdict.waitMicros());
    }
    if (wait > 0) {
      long answered = Math.max(clock.nowMicros(), question.askedMicros);
      refusals.put(
          checks, new Refusal(verdicts, question, answered, Math.min(wait, MAX_AGE_MICROS)));
    }
  }

  /** Forgets the refusals that a refund may have ended. */
  void refunded(List<Check> checks) {
    checks.forEach(check -> refunds.incrementAndGet(stripe(check)));
  }

  private long refundsSeen(List<Check> checks) {
    long sum = 0;
    for (Check check : checks) {
      sum += refunds.get(stripe(check));
    }
    return sum;
  }

  private static int stripe(Check check) {
    return (check.subject().id().hashCode() ^ check.counter().id().hashCode()) & (STRIPES - 1);
  }
}
