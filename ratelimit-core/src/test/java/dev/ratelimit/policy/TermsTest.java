package dev.ratelimit.policy;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.runtime.NamedCharges;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.testing.Customer;
import dev.ratelimit.testing.TestNode;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TermsTest {

  private final TestNode node = new TestNode(policy("my-plan", "10/month").pro("20/month"));

  @Test
  void aContractReplacesTheTiersLimitsAndWhatWasUsedStaysUsed() {
    node.spend("my-plan", "acme", 10);
    Terms terms =
        node.policies.terms("free", Contract.standard().withLimits("MY_PLAN", "50/month"));
    node.policies.setTermsSource(caller -> terms);
    NamedCharges named = new NamedCharges(node.engine.limiter(), node.policies, () -> null);
    assertThat(
            named
                .acquire(
                    "my-plan", new Caller("acme", "free"), 1, AcquireOptions.SPEND, new Waiter())
                .join()
                .decision()
                .remaining())
        .isEqualTo(39);
  }

  @Test
  void limitsThatCannotApplyFallBackToTheTierAndAreCountedOnce() {
    Terms terms =
        node.policies.terms(
            "pro", Contract.standard().withLimits("my-plan", "lots").withLimits("typo", "5/s"));
    assertThat(allowance(terms)).isSameAs(node.policy("my-plan").allowance("pro"));
    assertThat(node.policies.invalidContractTotal()).isEqualTo(2);
  }

  @Test
  void blankLimitsAreNone() {
    assertThat(
            Contract.standard().withLimits("a", "5/s").withLimits("a", " ").withLimits("b", null))
        .isEqualTo(Contract.standard());
  }

  @Test
  void equalContractsShareAnAllowanceAndAllShareTheirTiersMeters() {
    Contract contract = Contract.standard().withLimits("my-plan", "50/month");
    Allowance one =
        allowance(
            node.policies.terms("pro", contract.withBillingAnchor(LocalDate.of(2025, 1, 17))));
    Allowance other =
        allowance(
            node.policies.terms("PRO", contract.withBillingAnchor(LocalDate.of(2026, 2, 17))));
    node.policy("my-plan").allowance("pro").attachMeters(List.of(() -> {}));
    assertThat(one).isSameAs(other);
    assertThat(one.tier()).isEqualTo("pro");
    assertThat(one.meters()).hasSize(1);
  }

  @Test
  void termsFollowChangedSettings() {
    Terms terms =
        node.policies.terms(
            "free", Contract.standard().withBillingAnchor(LocalDate.of(2025, 1, 17)));
    assertThat(allowance(terms).smallestCapacity()).isEqualTo(10);
    node.policies.switchTo(new TestNode(policy("my-plan", "15/month")).policies);
    assertThat(allowance(terms).smallestCapacity()).isEqualTo(15);
    assertThat(((CalendarQuota) allowance(terms).counters().get(0).limit()).anchor()).isNotNull();
  }

  @ParameterizedTest
  @EnumSource(names = {"ADDRESS", "ROUTE", "EVERYONE", "VALUE"})
  void anAnchorLeavesCountsAloneThatAreNotTheCallers(LimitKey.Kind kind) {
    Terms terms =
        node.policies.terms(
            "free", Contract.standard().withBillingAnchor(LocalDate.of(2025, 1, 17)));
    assertThat(node.policy("my-plan").charge(new LimitKey(kind, "x"), terms, 1).allowance())
        .isSameAs(node.policy("my-plan").allowance("free"));
  }

  private Allowance allowance(Terms terms) {
    return node.policy("my-plan").charge(Customer.KEY, terms, 1).allowance();
  }
}
