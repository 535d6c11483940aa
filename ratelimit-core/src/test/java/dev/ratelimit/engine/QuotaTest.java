package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.Contract;
import dev.ratelimit.Decision;
import dev.ratelimit.Usage;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.testing.Customer;
import dev.ratelimit.testing.TestNode;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Time starts at noon on 2 March 2026. */
class QuotaTest {

  private final Customer acme = new Customer(policy("p", "100/month"));

  @Test
  void aCustomerWhoRenewsOnTheSeventeenthResetsThen() {
    acme.anchorAt("2025-11-17").spend(100);
    acme.skipTo("2026-03-16T23:59:59Z");
    assertThat(acme.spend(1).decision().retryAfter()).isEqualTo(Duration.ofSeconds(1));
    acme.skipTo("2026-03-17T00:00:00Z");
    assertThat(acme.spend(100).allowed()).isTrue();
    acme.skipTo("2026-04-01T00:00:00Z");
    assertThat(acme.spend(1).allowed()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"2027, 28", "2028, 29"})
  void anAnchorOnTheLastOfJanuaryGivesTheLastOfFebruaryAndOfMarch(int year, int day) {
    acme.anchorAt("2026-01-31").skipTo(year + "-01-31T00:00:00Z");
    assertThat(acme.quota().resetsAt()).isEqualTo(year + "-02-" + day + "T00:00:00Z");
    acme.skipTo(acme.quota().resetsAt());
    assertThat(acme.quota().resetsAt()).isEqualTo(year + "-03-31T00:00:00Z");
  }

  @Test
  void aRefusalUnderANewAnchorCarriesTheUseOverToTheTimeThatItReports() {
    acme.spend(100);
    acme.skipTo("2026-03-20T00:00:00Z");
    assertThat(acme.anchorAt("2026-03-17").spend(1).decision().retryAfter())
        .isEqualTo(Duration.ofDays(28));
    acme.sign(null, Contract.standard()).skipTo("2026-04-16T00:00:00Z");
    assertThat(acme.spend(1).decision().retryAfter()).isEqualTo(Duration.ofDays(1));
  }

  @Test
  void aRefundInFlightSurvivesAnAnchorThatIsSetToNow() {
    Reservation inFlight = acme.hold(30);
    acme.node.time.advanceMillis(5);
    acme.sign(null, Contract.standard().withBillingAnchor(acme.now())).spend(1);
    inFlight.cancel().join();
    assertThat(acme.quota().used()).isEqualTo(1);
    assertThat(acme.quota().resetsAt()).isEqualTo("2026-04-02T12:00:00.005Z");
  }

  @Test
  void aNewAnchorLeavesLastMonthReadable() {
    acme.spend(70);
    acme.skipTo("2026-04-03T00:00:00Z");
    assertThat(acme.anchorAt("2026-04-02").quota().previous()).isEqualTo(closed(70, "2026-04-01"));
  }

  @Test
  void aSoftQuotaNeverRefusesAndShowsItsOwnAllowance() {
    Customer soft = new Customer(policy("p", "100/month soft"));
    assertThat(soft.spend(40).decision())
        .extracting(Decision::limit, Decision::remaining)
        .containsExactly(100L, 60L);
    assertThat(soft.spend(210).decision().remaining()).isZero();
    assertThat(soft.quota().overage()).isEqualTo(150);
    assertThat(soft.spend(Long.MAX_VALUE).allowed()).isTrue();
    assertThat(soft.spend(1).allowed()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(Consistency.class)
  void aSoftQuotaIsNotNearestToRefusingBesideALimitThatCan(Consistency mode) {
    Customer soft = new Customer(policy("p", "10/month soft, 1000/day").with(mode));
    assertThat(soft.spend(50).decision())
        .extracting(Decision::allowed, Decision::limit)
        .containsExactly(true, 1000L);
  }

  @Test
  void aHardCapThatIsAddedBesideASoftQuotaStartsFromWhatWasUsed() {
    acme.spend(90);
    acme.sign(null, Contract.standard().withLimits("p", "100/month soft, 9/s, 150/month"));
    IntStream.range(0, 7)
        .forEach(
            i -> {
              acme.spend(9);
              acme.node.time.advanceMillis(1_000);
            });
    assertThat(acme.usage().limits())
        .extracting(Usage.LimitUsage::limit, Usage.LimitUsage::used, Usage.LimitUsage::overage)
        .containsExactly(
            tuple("100/month soft", 144L, 44L), tuple("9/s", 0L, 0L), tuple("150/month", 144L, 0L));
  }

  @Test
  void onlyAQuotaCanBeSoft() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new TestNode(policy("p", "5/s soft")))
        .withMessageContaining("'5/s' cannot be soft");
  }

  @ParameterizedTest
  @EnumSource(Algorithm.class)
  void usedIsTheTrueTotalPastTheLimit(Algorithm algorithm) {
    Customer both = new Customer(policy("p", "1000/hour, 1000/month").with(algorithm));
    both.hold(1).settle(1500).join();
    assertThat(both.usage().limits())
        .extracting(Usage.LimitUsage::used)
        .containsExactly(1500L, 1500L);
    assertThat(
            both.node
                .engine
                .admin()
                .inspect(both.node.policy("p"), Customer.KEY, Terms.ofTier("free"), 1)
                .usages())
        .allMatch(usage -> usage.used() == 1500 && usage.remaining() == 0);
  }

  @Test
  void whatIsSettledAfterTheMonthsEndGoesToTheMonthOfTheRequest() {
    acme.skipTo("2026-03-31T23:59:59Z");
    Reservation raised = acme.hold(0);
    Reservation refunded = acme.hold(20);
    acme.skipTo("2026-04-01T00:00:01Z");
    acme.spend(7);
    raised.settle(60).join();
    raised.settle(50).join();
    refunded.cancel().join();
    assertThat(acme.quota().used()).isEqualTo(7);
    assertThat(acme.quota().previous()).isEqualTo(closed(50, "2026-04-01"));
  }

  @Test
  void anOutageAcrossTheMonthsEndIsReplayedToBothMonths() {
    acme.skipTo("2026-03-31T23:59:00Z");
    acme.loseRedis();
    acme.spend(30);
    acme.skipTo("2026-04-01T00:01:00Z");
    acme.spend(4);
    assertThat(acme.usage().estimated()).isTrue();
    assertThat(acme.quota())
        .extracting(Usage.LimitUsage::used, Usage.LimitUsage::previous)
        .containsExactly(4L, null);
    acme.regainRedis();
    assertThat(acme.usage().estimated()).isFalse();
    assertThat(acme.quota().used()).isEqualTo(4);
    assertThat(acme.quota().previous()).isEqualTo(closed(30, "2026-04-01"));
  }

  @Test
  void aCountThatRedisHasLostComesBackUnderItsAnchorWithItsOverage() {
    acme.anchorAt("2026-01-17").hold(1).settle(130).join();
    acme.node.store.restartEmpty();
    acme.node.time.advanceMillis(2_000);
    assertThat(new Customer(new TestNode(acme.node, policy("p", "100/month"))).quota())
        .extracting(Usage.LimitUsage::used, Usage.LimitUsage::resetsAt)
        .containsExactly(130L, Instant.parse("2026-03-17T00:00:00Z"));
  }

  @Test
  void aMonthThatPassedUnusedIsNotBilledAgain() {
    acme.spend(70);
    acme.skipTo("2026-04-30T00:00:00Z");
    assertThat(acme.quota().previous()).isEqualTo(closed(70, "2026-04-01"));
    acme.skipTo("2026-05-01T00:00:00Z");
    assertThat(acme.quota().previous()).isEqualTo(closed(0, "2026-05-01"));
  }

  @Test
  void aResetLeavesTheClosedPeriodAloneAndLetsWarningsComeAgain() {
    acme.spend(70);
    acme.skipTo("2026-04-02T00:00:00Z");
    acme.node.engine.admin().reset(acme.node.policy("p"), Customer.KEY, Terms.ofTier(null));
    acme.spend(80);
    acme.node.engine.admin().reset(acme.node.policy("p"), Customer.KEY, Terms.ofTier(null));
    acme.spend(81);
    assertThat(acme.quota().used()).isEqualTo(81);
    assertThat(acme.quota().previous()).isEqualTo(closed(70, "2026-04-01"));
    assertThat(acme.warnings()).hasSize(2);
  }

  @Test
  void anOverrideOfTheRateLeavesTheQuotaInForce() {
    Customer overridden = new Customer(policy("p", "5/hour, 30/month"));
    overridden.spend(4);
    overridden.override("", "50/hour");
    overridden.spend(22);
    assertThat(overridden.quota().used()).isEqualTo(26);
    assertThat(overridden.spend(5).decision())
        .extracting(Decision::allowed, Decision::limit)
        .containsExactly(false, 30L);
    assertThat(overridden.charge(1).allowance()).isSameAs(overridden.charge(1).allowance());
  }

  @Test
  void anOverridingTierWithoutAQuotaLeavesTheCallersOwn() {
    Customer overridden = new Customer(policy("p", "5/hour, 30/month").pro("500/hour"));
    overridden.override("pro", "");
    assertThat(overridden.spend(31).allowed()).isFalse();
    assertThat(overridden.charge(1).allowance().tier()).isEqualTo("pro");
  }

  @Test
  void anOverrideThatNamesTheMonthReplacesTheQuotaAndKeepsTheAnchor() {
    acme.anchorAt("2026-01-17").override("", "500/month");
    acme.spend(400);
    assertThat(acme.usage().limits())
        .extracting(Usage.LimitUsage::remaining, Usage.LimitUsage::resetsAt)
        .containsExactly(tuple(100L, Instant.parse("2026-03-17T00:00:00Z")));
  }

  @Test
  void aQuotaThatOnlyAnOverrideGivesFollowsTheAnchor() {
    Customer overridden = new Customer(policy("p", "5/hour")).anchorAt("2026-01-17");
    assertThat(overridden.charge(1).allowance())
        .isSameAs(overridden.node.policy("p").allowance("free"));
    overridden.override("", "500/month");
    assertThat(overridden.quota().resetsAt()).isEqualTo("2026-03-17T00:00:00Z");
  }

  @Test
  void anUnlimitedOverrideCountsWithoutRefusingEvenABannedCaller() {
    Customer banned = new Customer(policy("p", "100/month").banAfter(1));
    banned.spend(100);
    assertThat(banned.spend(1).decision().outcome()).isEqualTo(Decision.Outcome.BANNED);
    banned.override("", "unlimited");
    assertThat(banned.spend(500).decision()).isEqualTo(Decision.uncounted("p"));
    assertThat(banned.quota().used()).isEqualTo(600);
  }

  @Test
  void aBlockedCallersQuotaCanStillBeRead() {
    acme.spend(12);
    acme.override("", "blocked");
    assertThat(acme.spend(1).decision().outcome()).isEqualTo(Decision.Outcome.BLOCKED);
    assertThat(acme.quota().used()).isEqualTo(12);
  }

  private static Usage.ClosedPeriod closed(long used, String day) {
    return new Usage.ClosedPeriod(used, Instant.parse(day + "T00:00:00Z"));
  }
}
