package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.LeakyBucket;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A store's verdicts on one charge.
 *
 * @param verdicts one for each of the charge's checks
 * @param block the part of a lease that it was spent from, if any
 */
record Answer(Charge charge, List<Verdict> verdicts, Source source, Lease.@Nullable Block block) {
  Answer(Charge charge, List<Verdict> verdicts, Source source) {
    this(charge, verdicts, source, null);
  }

  /** Splits the verdicts on several charges. */
  static List<Answer> split(List<Charge> charges, List<Verdict> verdicts, Source source) {
    if (charges.size() == 1) {
      return List.of(new Answer(charges.get(0), verdicts, source));
    }
    List<Answer> answers = new ArrayList<>(charges.size());
    int from = 0;
    for (Charge charge : charges) {
      answers.add(new Answer(charge, verdicts.subList(from, from + charge.checkCount()), source));
      from += charge.checkCount();
    }
    return answers;
  }

  boolean fits() {
    for (int i = 0; i < verdicts.size(); i++) {
      if (!verdicts.get(i).fits()) {
        return false;
      }
    }
    return true;
  }

  int limitCount() {
    return charge.allowance().counters().size();
  }

  Limit limit(int index) {
    return charge.allowance().counters().get(index).limit();
  }

  /** Returns how much longer the subject is banned. */
  long banMicros() {
    return verdicts.size() > limitCount() ? verdicts.get(limitCount()).waitMicros() : 0;
  }

  Answer bannedFor(long micros) {
    List<Verdict> banned = new ArrayList<>(verdicts.subList(0, limitCount()));
    banned.add(new Verdict(micros, 0, micros, 0));
    return new Answer(charge, banned, source);
  }

  /** Returns how long the admitted charge must wait for its slot in each leaky bucket. */
  long delayMicros() {
    long delay = 0;
    for (int i = 0; i < limitCount() && charge.due() > 0; i++) {
      if (limit(i) instanceof LeakyBucket bucket) {
        delay = Math.max(delay, bucket.delayMicros(charge.due(), verdicts.get(i)));
      }
    }
    return delay;
  }

  /** Returns how far off the next slot is, after a refusal. */
  long slotMicros() {
    return IntStream.range(0, limitCount())
        .filter(i -> limit(i) instanceof LeakyBucket)
        .mapToLong(i -> verdicts.get(i).resetMicros())
        .max()
        .orElse(0);
  }

  /**
   * Returns how long a refusal is certain to stand; a concurrency permit can return at any time.
   */
  long certainWaitMicros() {
    long wait = banMicros();
    for (int i = 0; i < limitCount(); i++) {
      if (!(limit(i) instanceof Concurrency)) {
        wait = Math.max(wait, verdicts.get(i).waitMicros());
      }
    }
    return wait;
  }

  /** Returns this answer as it stands some time later, from memory. */
  Answer aged(long micros) {
    List<Verdict> aged = new ArrayList<>(verdicts.size());
    for (Verdict verdict : verdicts) {
      long wait = verdict.waitMicros();
      aged.add(
          new Verdict(
              wait == Verdict.NEVER ? wait : Math.max(0, wait - micros),
              verdict.remaining(),
              Math.max(0, verdict.resetMicros() - micros),
              verdict.receipt()));
    }
    return new Answer(charge, aged, Source.LOCAL);
  }

  /** Returns the decision in terms of the limit that is nearest to refusing. */
  Nearest nearest() {
    Nearest nearest = nearest(0);
    for (int i = 1; i < limitCount(); i++) {
      nearest = nearest.or(nearest(i));
    }
    return nearest;
  }

  private Nearest nearest(int index) {
    Decision decision = decision(index);
    long remaining = decision.remaining();
    return new Nearest(
        decision,
        limit(index) instanceof Concurrency ? remaining : remaining / Math.max(1, charge.cost()),
        limit(index));
  }

  /** Returns the decision in terms of one limit. */
  Decision decision(int index) {
    Verdict verdict = verdicts.get(index);
    long capacity = limit(index).capacity();
    long ban = banMicros();
    long wait = Math.max(verdict.waitMicros(), ban);
    Outcome outcome =
        wait == 0
            ? Outcome.ALLOWED
            : wait == Verdict.NEVER
                ? Outcome.NEVER_FITS
                : ban > 0 ? Outcome.BANNED : Outcome.LIMITED;
    // After a refusal, the part that was paid goes back.
    long remaining =
        ban > 0 ? 0 : Math.min(capacity, verdict.remaining() + (wait == 0 ? 0 : charge.paid()));
    return new Decision(
        outcome,
        charge.policy().name(),
        capacity,
        remaining,
        wait == Verdict.NEVER ? Decision.NEVER : Duration.ofNanos(wait * 1_000),
        Duration.ofNanos(Math.max(verdict.resetMicros(), ban) * 1_000));
  }
}
