package dev.ratelimit.engine.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.engine.outbound.Fleet.Request;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacingTest {

  private static final Duration LONG = Duration.ofHours(3);

  @ParameterizedTest
  @CsvSource({
    "2, 10/s, 10, 1000, 60",
    "5, 10/s, 10, 1000, 200",
    "5, 1/s, 1, 1000, 20",
    "3, 200/s, 200, 1000, 1200",
    "2, 30/min, 30, 60000, 90",
    "2, '100/s, 20/10s', 20, 10000, 60",
    "2, 10/5min, 10, 300000, 30"
  })
  void noWindowHoldsMoreThanTheLimitAndNineTenthsOfTheRateAreUsed(
      int nodes, String limits, int count, long periodMillis, int calls) {
    Fleet fleet = new Fleet(nodes, limits, LONG);
    for (int i = 0; i < calls; i++) {
      fleet.send(i % nodes);
    }
    fleet.time.advanceMillis(periodMillis * calls / count * 10 / 9);

    assertThat(fleet.sent).hasSize(calls);
    assertThat(fleet.mostWithin(periodMillis + 50)).isLessThanOrEqualTo(count);
  }

  @Test
  void aCallThatNeedNotWaitTakesOneDecision() {
    Fleet fleet = new Fleet(1, "10/s, 5 concurrent, 1000/month", LONG);
    fleet.send(0).answer(200);
    fleet.time.advanceMillis(500);
    int before = fleet.store.calls();

    assertThat(fleet.send(0).sentAt).containsExactly(500L);
    assertThat(fleet.store.calls()).isEqualTo(before + 1);
  }

  @Test
  void aRateOfOverAMinuteIsCappedAndNotSpaced() {
    Fleet fleet = new Fleet(1, "3/day", Duration.ofSeconds(30));
    List<Request> requests = fleet.sendMany(0, 4);

    assertThat(fleet.sent).containsExactly(0L, 0L, 0L);
    assertThat(requests.get(3).failure)
        .isInstanceOfSatisfying(
            OutboundRateLimitException.class,
            thrown -> assertThat(thrown.retryAfter()).isEqualTo(Duration.ofDays(1).plusSeconds(2)))
        .hasMessageContainingAll("ratelimit.clients.api", "max-wait");
  }

  @Test
  void aRateTooLargeForALogStillKeepsEveryWindow() {
    Fleet fleet = new Fleet(1, "20000/2min", Duration.ZERO);
    for (int second = 0; second <= 120; second++) {
      while (fleet.send(0).failure == null) {}
      fleet.time.advanceMillis(1_000);
    }
    assertThat(fleet.sent.size()).isBetween(18_000, 20_000);
  }

  @Test
  void aPublishedBurstGoesAtOnceLessTheMargin() {
    Fleet fleet = new Fleet(1, "2/s burst 40", LONG);
    fleet.sendMany(0, 50);
    assertThat(fleet.sent).hasSize(39);
  }

  @Test
  void aFirstCallThatMayHaveArrivedLateHoldsBackTheCallThatWouldOverfillItsWindow() {
    Fleet fleet = new Fleet(1, "10/s", LONG);
    List<Request> requests = fleet.sendMany(0, 11);
    fleet.time.advanceMillis(400);
    requests.get(0).answer(200);
    requests.get(1).answer(200);
    requests.get(2).answer(200);
    requests.get(3).answer(200);
    fleet.time.advanceMillis(2_000);

    assertThat(requests.get(9).sentAt).containsExactly(954L);
    assertThat(requests.get(10).sentAt.get(0)).isGreaterThanOrEqualTo(1_400);
  }

  @Test
  void aNodesCallsGoInOrderAndTheirNumberDoesNotLoadTheStore() {
    Fleet fleet = new Fleet(1, "10/s", LONG);
    List<Request> requests = fleet.sendMany(0, 300);
    fleet.time.advanceMillis(32_000);

    assertThat(requests).extracting(request -> request.sentAt.get(0)).isSorted();
    assertThat(fleet.store.calls()).isLessThan(300 * 5);
  }

  @Test
  void aBusyNodeDoesNotStarveAnother() {
    Fleet fleet = new Fleet(2, "10/s", Duration.ofSeconds(30));
    fleet.sendMany(0, 20);
    fleet.time.advanceMillis(50);
    Request other = fleet.send(1);
    fleet.time.advanceMillis(500);
    fleet.sendMany(0, 100);
    fleet.time.advanceMillis(2_000);

    assertThat(other.sentAt).hasSize(1);
  }

  @Test
  void callsBeyondTheQueueFailAtOnceAndTheOldestKeepTheirPlaces() {
    Fleet fleet = new Fleet(1, "100/s", LONG);
    fleet.sendMany(0, 1_001);
    assertThat(fleet.send(0).failure).hasMessageContaining("ratelimit.max-waiting");
    assertThat(fleet.send(0, "another token").sentAt).hasSize(1);

    fleet.time.advanceMillis(11_000);
    assertThat(fleet.sent).hasSize(1_002);
    assertThat(fleet.nodes.get(0).outbound().waiting()).isZero();
  }

  @Test
  void aCallFailsWhenItsTimeIsUp() {
    Fleet fleet = new Fleet(1, "10/s", Duration.ofSeconds(1));
    List<Request> requests = fleet.sendMany(0, 30);
    fleet.time.advanceMillis(1_000);

    assertThat(fleet.sent).hasSize(10);
    assertThat(requests.subList(10, 30))
        .allSatisfy(request -> assertThat(request.failure).hasMessageContaining("max-wait"));
  }

  @ParameterizedTest
  @CsvSource({"1/5min, 1000, 302000", "1/s, 500, 1060", "1/s, 1040, 1060"})
  void cancelledWaitsSpendNothing(String rate, long cancelAt, long nextSlot) {
    Fleet fleet = new Fleet(2, rate + ", 2/month", LONG);
    fleet.send(0);
    List<Request> cancelled = List.of(fleet.send(0), fleet.send(1), fleet.send(0));
    fleet.time.advanceMillis(Math.min(cancelAt, 1_000));
    cancelled.subList(1, 3).forEach(request -> request.waiter.cancel());
    fleet.time.advanceMillis(Math.max(0, cancelAt - 1_000));
    cancelled.get(0).waiter.cancel();

    assertThat(fleet.nodes).allMatch(node -> node.outbound().waiting() == 0);
    fleet.send(1);
    fleet.time.advanceMillis(nextSlot);
    assertThat(fleet.sent).containsExactly(0L, nextSlot);
  }

  @Test
  void aCallThatIsCancelledWhileTheStoreDecidesSpendsNothing() {
    Fleet fleet = new Fleet(1, "1/month, 1 concurrent", LONG);
    fleet.store.holdReplies();
    fleet.send(0).waiter.cancel();
    fleet.store.answer();

    assertThat(fleet.sent).isEmpty();
    assertThat(fleet.send(0).sentAt).hasSize(1);
  }

  @Test
  void aPermitIsHeldUntilItsCallIsReleased() {
    Fleet fleet = new Fleet(2, "1 concurrent", LONG);
    Request first = fleet.send(0);
    Request second = fleet.send(1);
    fleet.time.advanceMillis(60_000);
    assertThat(second.sentAt).isEmpty();

    first.answer(200);
    fleet.time.advanceMillis(10);
    assertThat(second.sentAt).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"5, 180", "3, 135"})
  void duringAnOutageEachNodeKeepsToItsShare(int nodes, int atLeast) {
    Fleet fleet = new Fleet(nodes, "10/s", LONG);
    for (int node = 0; node < nodes; node++) {
      fleet.sendMany(node, 200);
    }
    fleet.time.advanceMillis(3_000);
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    int before = fleet.sent.size();
    fleet.time.advanceMillis(20_000);
    int during = fleet.sent.size() - before;
    fleet.store.answer();
    fleet.time.advanceMillis(15_000);

    assertThat(during).isGreaterThanOrEqualTo(atLeast);
    assertThat(fleet.sent.size() - before - during).isGreaterThan(100);
    assertThat(fleet.mostWithin(1_000)).isEqualTo(10);
  }

  @Test
  void duringAnOutageNodesShareWhatIsLeftOfAQuotaAndRedisLearnsTheTrueUse() {
    Fleet fleet = new Fleet(2, "20/month", Duration.ZERO);
    fleet.sendMany(0, 8);
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    fleet.sendMany(0, 20);
    assertThat(fleet.sent).hasSize(8 + 6);

    fleet.store.answer();
    fleet.time.advanceMillis(5_000);
    fleet.sendMany(1, 20);
    assertThat(fleet.sent).hasSize(20);
  }

  @ParameterizedTest
  @CsvSource({"20/hour, 20, 0", "20/hour, 12, 4", "20/month, 20, 0"})
  void duringAnOutageAnIdleNodeKnowsWhatTheOthersHaveUsed(String limit, int used, int share) {
    Fleet fleet = new Fleet(2, limit, Duration.ZERO, KeyPart.GLOBAL);
    fleet.time.advanceMillis(60_000);
    fleet.sendMany(0, used);
    fleet.time.advanceMillis(5_000);
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    fleet.time.advanceMillis(60_000);
    fleet.sendMany(1, 20);

    assertThat(fleet.sent).hasSize(used + share);
  }

  @ParameterizedTest
  @CsvSource({"false, 2", "true, 1"})
  void aPermitComesBackAfterTwentySecondsUnlessItsBodyIsBeingRead(boolean reading, int sent) {
    Fleet fleet = new Fleet(1, "1 concurrent", LONG);
    OutboundCall first = fleet.sendMany(0, 2).get(0).call;
    assertThat(first.holdPermitForBody(200, false)).isTrue();
    fleet.time.advanceMillis(19_000);
    assertThat(fleet.sent).hasSize(1);

    if (reading) {
      first.readingBody();
    }
    fleet.time.advanceMillis(2_000);
    assertThat(fleet.sent).hasSize(sent);
  }

  @Test
  void duringAnOutageNodesShareThePermits() {
    Fleet fleet = new Fleet(2, "6 concurrent", LONG);
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    List<Request> requests = new ArrayList<>(fleet.sendMany(0, 6));
    assertThat(fleet.sent).hasSize(3);

    requests.get(0).answer(200);
    fleet.time.advanceMillis(10);
    assertThat(fleet.sent).hasSize(4);
  }

  @Test
  void stoppingFailsTheCallsThatWait() {
    Fleet fleet = new Fleet(1, "1/min", LONG);
    List<Request> requests = fleet.sendMany(0, 3);
    fleet.nodes.get(0).outbound().close();

    assertThat(requests.subList(1, 3))
        .allSatisfy(request -> assertThat(request.failure).hasMessageContaining("stopping"));
  }
}
