package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Decides charges, all or none, and sees to what follows: waits, permits, bans and reports. */
public final class Engine implements AutoCloseable {

  private static final Duration SOON = Duration.ofSeconds(1);

  private final Policies policies;
  private final Stores stores;
  private final RefusalMemory refusals;
  private final Corrections corrections;
  private final Leases leases;
  private final Inquiry inquiry;
  private final WaitingRoom waitingRoom;
  private final Operations operations;
  private final KeyNews news;
  private final Reporter reporter;

  public Engine(
      Policies policies,
      Stores stores,
      MicroClock clock,
      WaitingRoom waitingRoom,
      EngineListener listener,
      Events events,
      Duration syncInterval) {
    this.policies = policies;
    this.stores = stores;
    this.refusals = new RefusalMemory(clock);
    this.corrections = new Corrections(stores, refusals);
    this.leases = new Leases(stores, clock);
    this.inquiry = new Inquiry(stores, refusals, corrections, leases);
    this.waitingRoom = waitingRoom;
    this.operations = new Operations(stores, policies, leases, refusals, clock, syncInterval);
    this.news = new KeyNews(events, stores, clock);
    this.reporter = new Reporter(listener, operations.topKeys(), news);
  }

  /** Gets ready for the first request; waits a few seconds at most. */
  public void warmUp() {
    warmUp(policies);
  }

  /** Brings the policies of changed settings into force. What was used stays used. */
  public void switchTo(Policies next) {
    if (!next.all().isEmpty()) {
      warmUp(next);
    }
    operations.overrides().carryOver(next, () -> policies.become(next));
  }

  /** Forgets all that the memory store has counted, and the overrides in it. For tests. */
  public void clear() {
    stores.clearMemory();
    operations.overrides().refresh();
    operations.topKeys().clear();
    news.clear();
  }

  public Stores stores() {
    return stores;
  }

  public Operations operations() {
    return operations;
  }

  Corrections corrections() {
    return corrections;
  }

  WaitingRoom waitingRoom() {
    return waitingRoom;
  }

  /**
   * As {@link #charge} on {@link Terms#SPEND}, with a short cut for a charge that this node admits.
   */
  Decision spend(Charge charge) {
    if (!charge.allowance().isPlain()) {
      return charge(List.of(charge), Terms.SPEND).decision();
    }
    Answer answer = inquiry.askPlain(charge);
    if (answer == null) {
      List<Charge> one = List.of(charge);
      return conclude(one, inquiry.askAfterPlain(one), Terms.SPEND).decision();
    } else if (!answer.fits()) {
      return refused(List.of(answer), answer.nearest()).decision();
    }
    reporter.decided(charge, true, answer.source());
    reporter.answered(answer);
    return answer.decision(0);
  }

  /**
   * Charges all or none, and returns once a leaky bucket's slot has come. There is at least one
   * charge, and no two share counts.
   */
  Ruling charge(List<Charge> charges, Terms terms) {
    // Indexed loops, here and below: an iterator would cost a tenth of a local decision.
    for (int i = 0; i < charges.size(); i++) {
      if (charges.get(i).policy().isShadow()) {
        return chargeWithShadows(charges, terms);
      }
    }
    return rule(charges, terms);
  }

  /** Counts a refusal that was not final when it was given. */
  void countRefusal(Charge charge, Ruling ruling) {
    if (ruling.answers().isEmpty()) {
      reporter.decided(charge, false, Source.LOCAL);
    } else {
      reporter.limited(charge, ruling.answers().get(0).source());
    }
  }

  @Override
  public void close() {
    operations.close();
    leases.close();
    corrections.close();
    stores.close();
  }

  private void warmUp(Policies coming) {
    List<Limit> inUse = new ArrayList<>();
    boolean leasing = false;
    for (Policy policy : coming.all()) {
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
    stores.cover(inUse);
    stores.warmUp();
    if (leasing) {
      leases.warmUp();
    }
    operations.start();
  }

  /**
   * A shadow policy sees what the enforced ones have admitted, each by itself. Its payment is
   * handed on, so that refunds and permits work as they would; its decision is not.
   */
  private Ruling chargeWithShadows(List<Charge> charges, Terms terms) {
    Map<Boolean, List<Charge>> byShadow =
        charges.stream().collect(Collectors.partitioningBy(charge -> charge.policy().isShadow()));
    List<Charge> enforced = requireNonNull(byShadow.get(false));
    Ruling ruling =
        enforced.isEmpty()
            ? new Ruling(Nearest.uncounted(charges.get(0).policy()), List.of(), List.of())
            : rule(enforced, terms);
    if (!ruling.allowed() || terms.action() == Check.Action.PEEK) {
      return ruling;
    }
    List<Payment> payments = new ArrayList<>(ruling.payments());
    Policy refusing = null;
    for (Charge shadow : requireNonNull(byShadow.get(true))) {
      Ruling trial = rule(List.of(shadow), terms.withoutWaiting());
      payments.addAll(trial.payments());
      refusing = trial.allowed() ? refusing : shadow.policy();
    }
    return new Ruling(ruling.nearest(), ruling.answers(), payments, refusing);
  }

  private Ruling rule(List<Charge> charges, Terms terms) {
    List<Charge> counted = charges;
    for (int i = 0; i < charges.size(); i++) {
      Charge charge = charges.get(i);
      if (charge.allowance().limits().blocked()) {
        return refuse(charge, Outcome.BLOCKED, Decision.NEVER, Source.LOCAL, terms);
      } else if (charge.allowance().counters().isEmpty()) {
        counted =
            charges.stream().filter(other -> !other.allowance().counters().isEmpty()).toList();
      }
    }
    return conclude(
        charges, counted.isEmpty() ? Inquiry.Result.NOTHING : inquiry.ask(counted, terms), terms);
  }

  private Ruling conclude(List<Charge> charges, Inquiry.Result result, Terms terms) {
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
      reporter.answered(answer);
      long delay = answer.delayMicros();
      if (delay > delayMicros && !answer.charge().policy().isShadow()) {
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
        reporter.decided(charge, true, result.sourceOf(charge));
      }
    }
    return new Ruling(nearest, answers, payments);
  }

  /** Counts the refusal for each policy that gave it, in the meters and toward its ban. */
  private Ruling refused(List<Answer> answers, Nearest nearest) {
    Nearest result = nearest;
    for (Answer answer : answers) {
      if (!answer.fits()) {
        reporter.limited(answer.charge(), answer.source());
        reporter.answered(answer);
        Ban.Counters counters = answer.charge().policy().banCounters();
        Verdict ban =
            counters == null || answer.banMicros() > 0 ? null : counters.strike(stores, answer);
        if (ban != null) {
          refusals.forget(answer.charge());
          result = answer.bannedFor(ban.resetMicros()).nearest().or(result);
          // Of the requests that race to ban a key, one finds it not banned yet.
          if (ban.fits()) {
            reporter.banned(answer.charge(), ban.resetMicros());
          }
        }
      }
    }
    return new Ruling(result, answers, List.of());
  }

  private Ruling refuse(
      Charge charge, Outcome outcome, Duration retryAfter, Source source, Terms terms) {
    if (terms.refusalIsFinal()) {
      reporter.decided(charge, false, source);
    }
    return new Ruling(Nearest.refusal(outcome, charge.policy(), retryAfter), List.of(), List.of());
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
