package dev.ratelimit.engine;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimiter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The {@link RateLimiter} bean. */
public final class EngineRateLimiter implements RateLimiter {

  /** How often a caller that waits for a concurrency permit asks again. */
  private static final long POLL_MICROS = 25_000;

  private final Engine engine;
  private final Policies policies;
  private final Requester.Finder requests;

  public EngineRateLimiter(Engine engine, Policies policies, Requester.Finder requests) {
    this.engine = engine;
    this.policies = policies;
    this.requests = requests;
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost) {
    return policies.listed().standingOf(caller) == Standing.ORDINARY
        ? engine.spend(policies.named(policy).charge(caller, cost))
        : rule(policy, caller, cost, Terms.SPEND, null).decision();
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost, Duration timeout) {
    return rule(policy, caller, cost, Terms.SPEND, timeout).decision();
  }

  @Override
  public Decision peek(String policy, Caller caller) {
    return rule(policy, caller, 1, Terms.PEEK, null).decision();
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost) {
    return new OpenPermit(rule(policy, caller, cost, Terms.HOLD, null), engine.corrections());
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost, Duration timeout) {
    return new OpenPermit(rule(policy, caller, cost, Terms.HOLD, timeout), engine.corrections());
  }

  @Override
  public void settleRequest(String policy, long cost) {
    Policy named = policies.named(policy);
    Requester requester = requests.current();
    Tab tab = requester == null ? null : requester.tab();
    if (tab == null) {
      throw new IllegalStateException(
          "This thread is not serving a request. Use acquire() and settle its Permit.");
    }
    tab.settle(named, named.validCost(cost));
  }

  private Ruling rule(
      String policy, Caller caller, long cost, Terms terms, @Nullable Duration timeout) {
    Charge charge = policies.named(policy).charge(caller, cost);
    return switch (policies.listed().standingOf(caller)) {
      case EXEMPT -> new Ruling(Nearest.uncounted(charge.policy()), List.of(), List.of());
      case BLOCKED -> engine.charge(List.of(policies.listed().refusal(caller.tier())), terms);
      case ORDINARY ->
          timeout == null
              ? engine.charge(List.of(charge), terms)
              : await(List.of(charge), terms, timeout);
    };
  }

  private Ruling await(List<Charge> charges, Terms terms, Duration timeout) {
    long start = System.nanoTime();
    long timeoutMicros = Math.max(0, TimeUnit.MICROSECONDS.convert(timeout));
    LongSupplier leftMicros =
        () -> Math.max(0, timeoutMicros - (System.nanoTime() - start) / 1_000);
    while (true) {
      Ruling ruling = engine.charge(charges, terms.within(leftMicros.getAsLong()));
      if (ruling.allowed()) {
        return ruling;
      }
      long left = leftMicros.getAsLong();
      long certain =
          ruling.answers().isEmpty()
              ? TimeUnit.MICROSECONDS.convert(ruling.decision().retryAfter())
              : ruling.answers().get(0).certainWaitMicros();
      long pause = certain > 0 ? certain : Math.min(POLL_MICROS, left);
      // A slot in a leaky bucket that is too far off now stays too far off.
      if (left == 0
          || pause > left
          || ruling.decision().retryAfter().equals(Decision.NEVER)
          || ruling.answers().stream().anyMatch(answer -> answer.slotMicros() > left)
          || !engine.waitingRoom().await(charges.get(0), pause)) {
        engine.countRefusal(charges.get(0), ruling);
        return ruling;
      }
    }
  }
}
