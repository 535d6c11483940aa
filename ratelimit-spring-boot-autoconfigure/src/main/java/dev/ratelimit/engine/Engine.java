package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides charges, all or none: from memory of a refusal, by the store, or by the failure policy.
 */
public final class Engine implements AutoCloseable {

  private static final Duration SOON = Duration.ofSeconds(1);

  private final Stores stores;
  private final RefusalMemory refusals;
  private final Corrections corrections;
  private final WaitingRoom waitingRoom;
  private final EngineListener listener;

  public Engine(Stores stores, MicroClock clock, WaitingRoom waitingRoom, EngineListener listener) {
    this.stores = stores;
    this.refusals = new RefusalMemory(clock);
    this.corrections = new Corrections(stores, refusals);
    this.waitingRoom = waitingRoom;
    this.listener = listener;
  }

  public Stores stores() {
    return stores;
  }

  Corrections corrections() {
    return corrections;
  }

  WaitingRoom waitingRoom() {
    return waitingRoom;
  }

  /**
   * Charges all or none, and returns once a leaky bucket's slot has come. There is at least one
   * charge, and no two share counts.
   */
  Ruling charge(List<Charge> charges, Terms terms) {
    List<Charge> counted = charges;
    for (Charge charge : charges) {
      if (charge.allowance().limits().blocked()) {
        return refuse(charge, Outcome.BLOCKED, Decision.NEVER, Source.LOCAL, terms);
      } else if (charge.allowance().counters().isEmpty()) {
        counted =
            charges.stream().filter(other -> !other.allowance().counters().isEmpty()).toList();
      }
    }
    List<Answer> answers = counted.isEmpty() ? List.of() : ask(counted, terms);
    Source source =
        answers == null
            ? Source.FALLBACK
            : answers.isEmpty() ? Source.LOCAL : answers.get(0).source();
    if (answers == null) {
      List<Charge> local = new ArrayList<>();
      for (Charge charge : counted) {
        OnStoreFailure mode = charge.policy().behavior().onStoreFailure();
        if (mode == OnStoreFailure.DENY && charge.due() > 0) {
          return refuse(charge, Outcome.STORE_UNAVAILABLE, SOON, source, terms);
        } else if (mode == OnStoreFailure.LOCAL) {
          local.add(charge);
        }
      }
      answers = requireNonNull(decide(local, terms, source));
    }
    Nearest nearest = nearest(charges, answers);
    if (!nearest.decision().allowed()) {
      return terms.refusalIsFinal()
          ? refused(answers, nearest)
          : new Ruling(nearest, answers, List.of());
    }
    return terms.action() == Check.Action.PEEK
        ? new Ruling(nearest, answers, List.of())
        : admit(charges, answers, nearest, source, terms);
  }

  /** Counts a refusal that was not final when it was given. */
  void countRefusal(Charge charge, Ruling ruling) {
    count(
        charge,
        false,
        ruling.answers().isEmpty() ? Source.LOCAL : ruling.answers().get(0).source());
  }

  @Override
  public void close() {
    corrections.close();
    stores.close();
  }

  /** Returns null if the store fails. */
  private @Nullable List<Answer> ask(List<Charge> charges, Terms terms) {
    if (!stores.isRemote() || !terms.refusalIsFinal()) {
      return decide(charges, terms, Source.STORE);
    }
    List<Answer> answers = refusals.recall(charges);
    if (answers == null) {
      RefusalMemory.Question question = refusals.ask(charges);
      answers = decide(charges, terms, Source.STORE);
      if (answers != null) {
        refusals.remember(charges, question, answers);
      }
    }
    return answers;
  }

  private @Nullable List<Answer> decide(List<Charge> charges, Terms terms, Source source) {
    List<Check> checks = new ArrayList<>(charges.size());
    for (Charge charge : charges) {
      charge.addChecksTo(checks, terms);
    }
    List<Verdict> verdicts = stores.decide(checks, source);
    return verdicts == null ? null : Answer.split(charges, verdicts, source);
  }

  private Ruling admit(
      List<Charge> charges, List<Answer> answers, Nearest nearest, Source source, Terms terms) {
    List<Payment> payments = new ArrayList<>(terms.holdsPermits() ? answers.size() : 0);
    for (int i = 0; terms.holdsPermits() && i < answers.size(); i++) {
      payments.add(new Payment(answers.get(i)));
      corrections.hold(payments.get(i));
    }
    Answer slowest = null;
    for (Answer answer : answers) {
      if (answer.delayMicros() > (slowest == null ? 0 : slowest.delayMicros())) {
        slowest = answer;
      }
    }
    if (slowest != null && !waitingRoom.await(slowest.charge(), slowest.delayMicros())) {
      corrections.close(
          terms.holdsPermits() ? payments : answers.stream().map(Payment::new).toList(),
          payment -> Refund.UNUSED);
      return refuse(
          slowest.charge(),
          Outcome.LIMITED,
          Duration.ofNanos(slowest.delayMicros() * 1_000),
          Source.LOCAL,
          terms);
    }
    for (Charge charge : charges) {
      // A request that pays in instalments is counted with its first.
      if (charge.paid() == 0) {
        count(charge, true, source);
      }
    }
    return new Ruling(nearest, answers, payments);
  }

  /** Counts the refusal for each policy that gave it, in the meters and toward its ban. */
  private Ruling refused(List<Answer> answers, Nearest nearest) {
    Nearest result = nearest;
    for (Answer answer : answers) {
      if (!answer.fits()) {
        count(answer.charge(), false, answer.source());
        Ban.Counters counters = answer.charge().policy().banCounters();
        long ban = counters == null || answer.banMicros() > 0 ? 0 : counters.strike(stores, answer);
        if (ban > 0) {
          refusals.forget(answer.charge());
          result = answer.bannedFor(ban).nearest().or(result);
        }
      }
    }
    return new Ruling(result, answers, List.of());
  }

  private Ruling refuse(
      Charge charge, Outcome outcome, Duration retryAfter, Source source, Terms terms) {
    if (terms.refusalIsFinal()) {
      count(charge, false, source);
    }
    return new Ruling(Nearest.refusal(outcome, charge.policy(), retryAfter), List.of(), List.of());
  }

  private void count(Charge charge, boolean allowed, Source source) {
    charge.policy().count(allowed);
    listener.decided(charge.allowance(), allowed, source);
  }

  private static Nearest nearest(List<Charge> charges, List<Answer> answers) {
    Nearest nearest =
        answers.isEmpty() ? Nearest.uncounted(charges.get(0).policy()) : answers.get(0).nearest();
    for (int i = 1; i < answers.size(); i++) {
      nearest = nearest.or(answers.get(i).nearest());
    }
    return nearest;
  }
}
