package dev.ratelimit.engine.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.outbound.Fleet.Request;
import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PauseTest {

  private final Fleet fleet = new Fleet(2, "unlimited", Duration.ofSeconds(30));

  /** At 90 ms, the next call has reserved its slot. */
  @ParameterizedTest
  @ValueSource(longs = {10, 90})
  void retryAfterStopsEveryNodeAndItsWaitingCallsAndTheRefusedCallIsThenSentAgain(long answerAt) {
    Fleet paced = new Fleet(2, "10/s", Duration.ofSeconds(30));
    Request refused = paced.send(0);
    paced.sendMany(1, 5);
    paced.time.advanceMillis(answerAt);
    assertThat(refused.answer(429, "Retry-After: 3")).isTrue();
    paced.time.advanceMillis(2_999);
    assertThat(paced.sent).hasSize(1);

    paced.time.advanceMillis(1_000);
    assertThat(paced.sent).hasSize(7);
    assertThat(refused.sentAt).hasSize(2);
    assertThat(paced.mostWithin(100)).isEqualTo(1);
  }

  @Test
  void theLongestPauseWinsAndPausesDoNotAddUp() {
    List<Request> requests = fleet.sendMany(0, 3);
    requests.get(0).answer(503, "Retry-After: 2");
    requests.get(1).answer(503, "Retry-After: 5");
    requests.get(2).answer(503, "Retry-After: 3");
    Request next = fleet.send(1);
    fleet.time.advanceMillis(20_000);

    assertThat(next.sentAt).containsExactly(5_000L);
  }

  @Test
  void aPauseIsForOneKey() {
    fleet.send(0, "a").answer(200, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 9");
    assertThat(fleet.send(1, "a").sentAt).isEmpty();
    assertThat(fleet.send(1, "b").sentAt).hasSize(1);
  }

  @Test
  void aPauseBeyondMaxWaitReturnsTheRefusalAndFailsLaterCallsUntilMaxPause() {
    assertThat(fleet.send(0).answer(429, "Retry-After: 99999999")).isFalse();
    assertThat(fleet.send(1).failure).hasMessageContaining("the provider has asked for a pause");

    fleet.time.advanceMillis(3_600_000);
    assertThat(fleet.send(1).sentAt).hasSize(1);
  }

  @Test
  void withoutATimeTheBackoffDoublesUntilTheRetriesAreUsedUp() {
    Request request = fleet.send(0);
    for (long most = 1_000; most <= 4_000; most *= 2) {
      int attempts = request.sentAt.size();
      assertThat(request.answer(429)).isTrue();
      fleet.time.advanceMillis(most / 2 - 1);
      assertThat(request.sentAt).hasSize(attempts);
      fleet.time.advanceMillis(most / 2 + 1);
      assertThat(request.sentAt).hasSize(attempts + 1);
    }
    assertThat(request.answer(429)).isFalse();
  }

  @Test
  void callsThatAreRefusedTogetherBackOffOnceAndASuccessEndsTheBackoff() {
    for (int round = 0; round < 3; round++) {
      List<Request> requests = fleet.sendMany(0, 10);
      requests.forEach(request -> request.answer(429));
      fleet.time.advanceMillis(1_000);
      assertThat(requests).allMatch(request -> request.sentAt.size() == 2);
      requests.forEach(request -> request.answer(200));
    }
  }

  @Test
  void backoffsHaveJitter() {
    Set<Duration> times = new HashSet<>();
    for (int i = 0; i < 50; i++) {
      times.add(new RecentResponses(0).backoff());
    }
    assertThat(times).hasSizeGreaterThan(10);
  }

  @Test
  void allWaitsOfARequestShareMaxWait() {
    Request request = fleet.send(0);
    assertThat(request.answer(429, "Retry-After: 20")).isTrue();
    fleet.time.advanceMillis(20_000);
    assertThat(request.answer(429, "Retry-After: 20")).isFalse();
  }

  @Test
  void aPauseDuringAnOutageHoldsOnItsNodeAndReachesTheOthersAfterwards() {
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    Request refused = fleet.send(0);
    refused.answer(429, "Retry-After: 20");
    fleet.time.advanceMillis(2_000);
    fleet.store.answer();
    fleet.time.advanceMillis(5_000);
    fleet.send(1);
    fleet.time.advanceMillis(14_000);

    assertThat(fleet.sent).containsExactly(0L, 20_000L, 20_000L);
  }

  @Test
  void aPauseOutlastsTheLossOfRedis() {
    fleet.send(0).answer(503, "Retry-After: 20");
    Request waiting = fleet.send(1);
    fleet.store.failWith(StoreException.Reason.CONNECTION);
    fleet.time.advanceMillis(21_000);

    assertThat(waiting.sentAt).containsExactly(20_000L);
  }
}
