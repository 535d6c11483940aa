package dev.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.MicroClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers refusals on this node until they could change, so that a caller who keeps hammering
 * costs the store one call a second.
 */
final class RefusalMemory {

  /** Bounds how long a refund on another node goes unnoticed. */
  private static final long MAX_AGE_MICROS = 1_000_000;

  /** From this age, one request asks again while the others are still answered from memory. */
  private static final long RENEWAL_AGE_MICROS = 950_000;

  private static final int MAX_REFUSALS = 20_000;
  private static final int STRIPES = 1024;

  /** When the store was asked, and how many changes had been seen by then. */
  record Question(long askedMicros, long changesSeen) {}

  private record Refusal(
      List<Answer> answers,
      Question question,
      long answeredMicros,
      long validMicros,
      AtomicBoolean renewing) {}

  private final MicroClock clock;
  private final AtomicLongArray changes = new AtomicLongArray(STRIPES);
  private final Cache<List<Charge>, Refusal> refusals =
      Caffeine.newBuilder().maximumSize(MAX_REFUSALS).executor(Runnable::run).build();

  RefusalMemory(MicroClock clock) {
    this.clock = clock;
  }

  /** Returns the answers as the store would give them now, or null if it must be asked. */
  @Nullable List<Answer> recall(List<Charge> charges) {
    Refusal refusal = refusals.getIfPresent(charges);
    if (refusal == null) {
      return null;
    }
    // The store decided between the question and the answer. Counting the validity from the first
    // and the wait from the second, nothing is refused too long and no retry comes too early.
    long now = clock.nowMicros();
    long age = now - refusal.answeredMicros;
    if (age < 0
        || now - refusal.question.askedMicros >= refusal.validMicros
        || changesSeen(charges) != refusal.question.changesSeen) {
      refusals.invalidate(charges);
      return null;
    } else if (age >= RENEWAL_AGE_MICROS
        && refusal.validMicros == MAX_AGE_MICROS
        && !refusal.renewing.getAndSet(true)) {
      return null;
    }
    List<Answer> aged = new ArrayList<>(charges.size());
    for (Answer answer : refusal.answers) {
      aged.add(answer.aged(age));
    }
    return aged;
  }

  /** Call it before the store is asked. */
  Question ask(List<Charge> charges) {
    return new Question(clock.nowMicros(), changesSeen(charges));
  }

  /** Returns the question as if the changes made since had come before it. */
  Question repeat(Question question, List<Charge> charges) {
    return new Question(question.askedMicros, changesSeen(charges));
  }

  /** Remembers the answers if they are a refusal. */
  void remember(List<Charge> charges, Question question, List<Answer> answers) {
    long wait = 0;
    for (Answer answer : answers) {
      wait = Math.max(wait, answer.certainWaitMicros());
    }
    if (wait > 0) {
      long answered = Math.max(clock.nowMicros(), question.askedMicros);
      refusals.put(
          List.copyOf(charges),
          new Refusal(
              answers, question, answered, Math.min(wait, MAX_AGE_MICROS), new AtomicBoolean()));
    }
  }

  /** Forgets the refusals that a correction or a ban has outdated. Call it once that is sent. */
  void forget(Charge charge) {
    changes.incrementAndGet(stripe(charge));
  }

  void forgetAll() {
    for (int i = 0; i < STRIPES; i++) {
      changes.incrementAndGet(i);
    }
  }

  private long changesSeen(List<Charge> charges) {
    long sum = 0;
    for (Charge charge : charges) {
      sum += changes.get(stripe(charge));
    }
    return sum;
  }

  private static int stripe(Charge charge) {
    return (charge.subject().id().hashCode() ^ charge.policy().name().hashCode()) & (STRIPES - 1);
  }
}
