package dev.ratelimit.engine.outage;

import static dev.ratelimit.store.StoreException.Reason.CONNECTION;
import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecoveryTest {
  private static final TestPolicy QUOTA = policy("p", "1000/month");

  private final TestNode node = new TestNode(QUOTA);

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
  void aNodeCarriesOnFromItsLastCountAndChargesWhatPassed(Algorithm algorithm) {
    TestNode node = new TestNode(policy("p", "1000/day").with(algorithm));
    node.spend("p", "a", 600);

    node.store.failWith(CONNECTION);
    assertThat(node.spend("p", "a", 401).allowed()).isFalse();
    assertThat(passing(node, "a", 300)).isEqualTo(300);
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(100);
    assertThat(node.engine.pendingReplay()).isZero();
  }

  @ParameterizedTest
  @EnumSource(Consistency.class)
  void anExhaustedCallerStaysRefusedAndOthersAreServed(Consistency consistency) {
    TestNode node = new TestNode(policy("p", "1000/month").with(consistency));
    assertThat(passing(node, "a", 1_100)).isEqualTo(1_000);
    node.time.advanceMillis(20_000);

    node.store.failWith(CONNECTION);

    assertThat(passing(node, "a", 10)).isZero();
    assertThat(passing(node, "b", 10)).isEqualTo(10);
  }

  @ParameterizedTest
  @EnumSource(Consistency.class)
  void afterwardsTheStoreHoldsWhatWasServed(Consistency consistency) {
    TestNode node = new TestNode(policy("p", "100000/month").with(consistency));
    long served = passing(node, "a", 500);
    node.store.failWith(CONNECTION);
    node.time.advanceMillis(1_500);
    served += passing(node, "a", 700);
    node.time.advanceMillis(15_000);
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(100_000 - served);
  }

  @ParameterizedTest
  @EnumSource(names = {"SLIDING_WINDOW_LOG", "SLIDING_WINDOW_COUNTER", "TOKEN_BUCKET"})
  void aSteadyCallerWithinItsLimitIsStillServed(Algorithm algorithm) {
    TestNode node = new TestNode(policy("p", "100/min").with(algorithm));
    for (int second = 0; second < 300; second++) {
      if (second == 150) {
        node.store.failWith(CONNECTION);
      }
      assertThat(node.spend("p", "a", 1).allowed()).as("second " + second).isTrue();
      node.time.advanceMillis(800);
    }
  }

  @Test
  void everyNodesUseIsChargedEvenPastTheLimit() {
    TestNode other = new TestNode(node, QUOTA);
    node.store.failWith(CONNECTION);
    node.spend("p", "a", 700);
    other.spend("p", "a", 700);
    recover(node);

    Charge larger = new TestNode(node, policy("p", "2000/month")).charge("p", "a", 1);
    assertThat(node.decide(AcquireOptions.PEEK, larger).decision().remaining()).isEqualTo(600);
  }

  @Test
  void aRequestRightAfterTheOutageIsDecidedWithItsCallersBacklog() {
    node.store.failWith(CONNECTION);
    node.spend("p", "a", 1_000);
    node.store.answer();
    node.time.advanceMillis(0);

    Reservation next = node.spend("p", "a", 1);

    assertThat(next.nearest().source()).isEqualTo(DecisionSource.STORE);
    assertThat(next.allowed()).isFalse();
  }

  @Test
  void whatNoLongerCountsIsNotCharged() {
    TestNode node = new TestNode(policy("p", "10/min").with(Algorithm.FIXED_WINDOW));
    node.store.failWith(CONNECTION);
    node.spend("p", "a", 8);
    node.time.advanceMillis(60_000);
    node.spend("p", "a", 3);
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(7);
  }

  @Test
  void aCallThatRanAndTimedOutIsNotChargedAgain() {
    node.store.holdReplies();
    timeOut(node.start(AcquireOptions.SPEND, node.charge("p", "a", 10)));
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(990);
  }

  @Test
  void aCallThatTurnsOutNotToHaveRunIsCharged() {
    node.store.freeze();
    timeOut(node.start(AcquireOptions.SPEND, node.charge("p", "a", 10)));
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(990);
  }

  @Test
  void refundsAndSettledCostsOfAnOutageReachTheStore() {
    Reservation cancelled = node.hold("p", "a", 100);
    Reservation raised = node.hold("p", "b", 100);
    node.store.failWith(CONNECTION);
    Reservation lowered = node.hold("p", "c", 100);

    cancelled.cancel().join();
    raised.settle(300).join();
    lowered.settle(40).join();
    recover(node);

    assertThat(Stream.of("a", "b", "c").map(key -> node.stored("p", key)))
        .containsExactly(1_000L, 700L, 960L);
  }

  @Test
  void aBanHoldsInAnOutage() {
    TestNode node = new TestNode(policy("p", "1/min").banAfter(2));
    passing(node, "a", 3);
    node.time.advanceMillis(120_000);
    node.store.failWith(CONNECTION);

    assertThat(node.spend("p", "a", 1).decision().outcome()).isEqualTo(Decision.Outcome.BANNED);
  }

  @Test
  void aBanFromAnOutageLastsItsDurationOnEveryNode() {
    TestPolicy banning = policy("p", "1/min").banAfter(2);
    TestNode node = new TestNode(banning);
    TestNode second = new TestNode(node, banning);
    TestNode third = new TestNode(node, banning);
    node.store.failWith(CONNECTION);
    passing(node, "a", 3);
    passing(second, "a", 3);
    node.time.advanceMillis(600_000);
    recover(node);

    Decision decision = third.spend("p", "a", 1).decision();
    assertThat(decision.outcome()).isEqualTo(Decision.Outcome.BANNED);
    assertThat(decision.retryAfter()).isBetween(Duration.ofMinutes(49), Duration.ofMinutes(50));
  }

  @Test
  void nodesPutALostQuotaBackOnceAndAddWhatPassedMeanwhile() {
    TestNode other = new TestNode(node, QUOTA);
    node.spend("p", "a", 500);
    other.spend("p", "a", 100);
    node.store.failWith(CONNECTION);
    node.spend("p", "a", 30);
    other.spend("p", "a", 5);
    node.store.restartEmpty();
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(365);
  }

  @Test
  void aRestartThatNoRequestNoticedIsRepairedToo() {
    node.spend("p", "a", 1_000);
    node.time.advanceMillis(1);
    node.store.restartEmpty();

    assertThat(node.spend("p", "a", 1).allowed()).isFalse();
  }

  @Test
  void whatANodeFirstSawInAnOutageIsPutBackAfterALaterLoss() {
    node.store.failWith(CONNECTION);
    node.spend("p", "a", 30);
    recover(node);
    node.store.restartEmpty();
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(970);
  }

  @Test
  void aRefundForAnEndedWindowCancelsNothingInTheNext() {
    TestNode node = new TestNode(policy("p", "10/min").with(Algorithm.FIXED_WINDOW));
    Reservation old = node.hold("p", "a", 3);
    node.store.failWith(CONNECTION);
    node.time.advanceMillis(60_000);
    node.spend("p", "a", 5);
    old.cancel().join();
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(5);
  }

  @Test
  void aStoreThatComesBackFromAnOlderBackupIsNotChargedAgain() {
    node.spend("p", "a", 40);
    node.store.restartEmpty();
    node.time.stallMillis(-1_000);
    new TestNode(node, QUOTA).spend("p", "a", 40);
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(960);
  }

  @Test
  void aFlushDuringATimeoutStaysAReset() {
    node.spend("p", "a", 1_000);
    node.store.freeze();
    timeOut(node.start(AcquireOptions.SPEND, node.charge("p", "b", 1)));
    node.store.flush();
    recover(node);

    assertThat(node.stored("p", "a")).isEqualTo(1_000);
  }

  @Test
  void aFlushStaysAResetThroughALaterOutage() {
    node.spend("p", "a", 1_000);
    node.store.flush();
    node.time.advanceMillis(DataLossDetector.INTERVAL_MICROS / 1_000);
    node.store.failWith(CONNECTION);

    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
    recover(node);
    assertThat(node.stored("p", "a")).isEqualTo(999);
  }

  @Test
  void overridesComeBackAfterARestartButNotAfterAFlush() {
    OverrideSync overrides = node.engine.admin().overrides();
    overrides.set(node.policy("p"), node.charge("p", "a", 1).limitKey(), "", "blocked", null, "");

    node.time.advanceMillis(1);
    node.store.restartEmpty();
    overrides.sync();
    assertThat(new TestNode(node, QUOTA).spend("p", "a", 1).allowed()).isFalse();

    node.time.advanceMillis(1);
    node.store.flush();
    overrides.sync();
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
  }

  @Test
  void replayIsPacedAndFreesTheMemoryOfLightCallers() {
    node.store.failWith(CONNECTION);
    IntStream.range(0, 30_000).forEach(i -> node.spend("p", "caller" + i, 1));
    node.store.answer();
    node.time.advanceMillis(0);
    node.store.holdReplies();
    int before = node.store.calls();
    node.time.advanceMillis(200);
    assertThat(node.store.calls() - before).as("one round, and the marker").isEqualTo(256 + 1);

    recover(node);

    assertThat(node.stored("p", "caller29999")).isEqualTo(999);
    assertThat(node.engine.pendingReplay()).isZero();
    assertThat(node.engine.memoryUsage().keys()).isLessThanOrEqualTo(10_000);
  }

  private void timeOut(CompletableFuture<Reservation> decision) {
    node.time.advanceMillis(300);
    assertThat(decision.join().nearest().source()).isEqualTo(DecisionSource.FALLBACK);
  }

  private static void recover(TestNode node) {
    node.store.answer();
    node.time.advanceMillis(3_000);
    assertThat(node.engine.outage()).isNull();
  }

  private static long passing(TestNode node, String key, int requests) {
    return IntStream.range(0, requests).filter(i -> node.spend("p", key, 1).allowed()).count();
  }
}
