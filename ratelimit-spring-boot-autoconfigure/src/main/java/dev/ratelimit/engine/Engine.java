package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Decides charges, all or none, and sees to what follows: waits, permits, bans and meters. */
public final class Engine implements AutoCloseable {

  private static final Duration SOON = Duration.ofSeconds(1);

  private final Stores stores;
  private final RefusalMemory refusals;
  private final Corrections corrections;
  private final Leases leases;
  private final Inquiry inquiry;
  private final WaitingRoom waitingRoom;
  private final EngineListener listener;

  public Engine(Stores stores, MicroClock clock, WaitingRoom waitingRoom, EngineListener listener) {
    this.stores = stores;
    this.refusals = new RefusalMemory(clock);
    this.corrections = new Corrections(stores, refusals);
    this.leases = new Leases(stores, clock);
    this.inquiry = new Inquiry(stores, refusals, corrections, leases);
    this.waitingRoom = waitingRoom;
    this.listener = listener;
  }

  /** Gets ready for the first request under these policies; waits a few seconds at most. */
  public void warmUp(List<Policy> policies) {
    List<Limit> inUse = new ArrayList<>();
    boolean leasing = false;
    for (Policy policy : policies) {
      Ban.Counters ban = policy.banCounters();
      if (ban != null) {
        inUse.add(ban.refusals().limit());
      }
      for (Allowance allowance : policy.allowances()) {
        inUse.addAll(allowance.limits().list());
        leasing |= stores.isRemote() && allowance.consistency() != Consistency.EXACT;
      }
    }
    if (leasing) {
      inUse.add(Census.NODES.limit());
    }
    stores.warmUp(inUse);
    if (leasing) {
      leases.warmUp();
    }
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
    // Indexed loops, here and below: an iterator would cost a tenth of a local decision.
    for (int i = 0; i < charges.size(); i++) {
      Charge charge = charges.get(i);
      if (charge.allowance().limits().blocked()) {
        return refuse(charge, Outcome.BLOCKED, Decision.NEVER, Source.LOCAL, terms);
      } else if (charge.allowance().counters().isEmpty()) {
        counted =
            charges.stream().filter(other -> !other.allowance().counters().isEmpty()).toList();
      }
    }
    Inquiry.Result result =
        counted.isEmpty() ? Inquiry.Result.NOTHING : inquiry.ask(counted, terms);
    Charge denied = result.denied();
    if (denied != null) {
      return refuse(denied, Outcome.STORE_UNAVAILABLE, SOON, Source.FALLBACK, terms);
    }
    List<Answer> answers = result.answers();
    Nearest nearest = nearest(charges, answers);
    if (!nearest.decision().allowed()) {
      return terms.refusalIsFinal()
          ? refused(answers, nearest)
          : new Ruling(nearest, answers, List.of());
    }
    return terms.action() == Check.Action.PEEK
        ? new Ruling(nearest, answers, List.of())
        : admit(charges, result, nearest, terms);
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
    leases.close();
    corrections.close();
    stores.close();
  }

  private Ruling admit(List<Charge> charges, Inquiry.Result result, Nearest nearest, Terms terms) {
    List<Answer> answers = result.answers();
    List<Payment> payments = new ArrayList<>(terms.holdsPermits() ? answers.size() : 0);
    for (int i = 0; terms.holdsPermits() && i < answers.size(); i++) {
      payments.add(new Payment(answers.get(i)));
      corrections.hold(payments.get(i));
    }
    Charge slowest = null;
    long delayMicros = 0;
    for (int i = 0; i < answers.size(); i++) {
      Answer answer = answers.get(i);
      long delay = answer.delayMicros();
      if (delay > delayMicros) {
        slowest = answer.charge();
        delayMicros = delay;
      }
    }
    if (slowest != null && !waitingRoom.await(slowest, delayMicros)) {
      corrections.close(
          terms.holdsPermits() ? payments : answers.stream().map(Payment::new).toList(),
          payment -> Refund.UNUSED);
      return refuse(
          slowest, Outcome.LIMITED, Duration.ofNanos(delayMicros * 1_000), Source.LOCAL, terms);
    }
    for (int i = 0; i < charges.size(); i++) {
      Charge charge = charges.get(i);
      // A request that pays in instalments is counted with its first.
      if (charge.paid() == 0) {
        count(charge, true, result.sourceOf(charge));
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
