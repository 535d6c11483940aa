package dev.ratelimit.testing;

import dev.ratelimit.Contract;
import dev.ratelimit.RateLimitEvent.QuotaNearlyUsed;
import dev.ratelimit.Usage;
import dev.ratelimit.admin.UsageReader;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** One caller of the policy "p", as one node sees them. */
public final class Customer {

  public static final LimitKey KEY = new LimitKey(LimitKey.Kind.CALLER, "acme");

  public final TestNode node;
  private Terms terms = Terms.ofTier(null);

  public Customer(TestNode node) {
    this.node = node;
  }

  public Customer(TestPolicy only) {
    this(new TestNode(only));
  }

  public Customer sign(String tier, Contract contract) {
    terms = node.policies.terms(tier, contract);
    return this;
  }

  public Customer anchorAt(String date) {
    return sign(terms.tier(), terms.contract().withBillingAnchor(LocalDate.parse(date)));
  }

  public Charge charge(long cost) {
    return node.policy("p").charge(KEY, terms, cost);
  }

  public Reservation spend(long cost) {
    return node.decide(AcquireOptions.SPEND, charge(cost));
  }

  public Reservation hold(long cost) {
    return node.decide(AcquireOptions.HOLD, charge(cost));
  }

  public void override(String tier, String limits) {
    node.engine.admin().overrides().set(node.policy("p"), KEY, tier, limits, null, "");
  }

  public Usage usage() {
    return node.engine
        .admin()
        .usage()
        .read("acme", terms, List.of(new UsageReader.PolicyKey(node.policy("p"), KEY)))
        .join();
  }

  /** Returns the use of the last limit. */
  public Usage.LimitUsage quota() {
    List<Usage.LimitUsage> limits = usage().limits();
    return limits.get(limits.size() - 1);
  }

  public List<QuotaNearlyUsed> warnings() {
    return node.events(QuotaNearlyUsed.class);
  }

  public Instant now() {
    return Instant.EPOCH.plus(node.time.nowMicros(), ChronoUnit.MICROS);
  }

  public void skipTo(String time) {
    skipTo(Instant.parse(time));
  }

  public void skipTo(Instant time) {
    node.time.stallMillis(Duration.between(now(), time).toMillis());
  }

  public void loseRedis() {
    node.store.failWith(StoreException.Reason.CONNECTION);
  }

  /** Also lets every node replay. */
  public void regainRedis() {
    node.store.answer();
    node.time.advanceMillis(1_000);
  }
}
