package dev.ratelimit.engine.guard;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class GuardedStoreTest {

  private final TestNode node = new TestNode(2, policy("p", "100/day").with(OnStoreFailure.DENY));

  @Test
  void aSilentStoreTimesOutAndIsNotAskedAgainByRequests() {
    CompletableFuture<Reservation> first = unanswered("a");
    node.time.advanceMillis(249);
    assertThat(first).isNotDone();
    node.time.advanceMillis(1);
    int calls = node.store.calls();

    assertThat(first).isCompletedWithValueMatching(reservation -> !reservation.allowed());
    assertThat(node.spend("p", "a", 1).decision().outcome()).isEqualTo(Outcome.STORE_UNAVAILABLE);
    assertThat(node.store.calls()).isEqualTo(calls);
    assertThat(node.engine.outage().reason()).isEqualTo(StoreException.Reason.TIMEOUT);
  }

  @Test
  void afterOneShardsTimeoutTheOthersGetAShortOne() {
    var unused = unanswered("a");
    node.time.advanceMillis(250);
    CompletableFuture<Reservation> other = unanswered("b");

    node.time.advanceMillis(49);
    assertThat(other).isNotDone();
    node.time.advanceMillis(1);
    assertThat(other).isDone();
  }

  @Test
  void aProbeEndsTheOutage() {
    node.store.failWith(StoreException.Reason.READ_ONLY);
    node.spend("p", "a", 1);
    node.time.advanceMillis(1_000);
    node.store.answer();
    node.time.advanceMillis(250);

    assertThat(node.engine.outage()).isNull();
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
    assertThat(node.events(RateLimitEvent.StoreLost.class)).hasSize(1);
    assertThat(node.events(RateLimitEvent.StoreBack.class)).hasSize(1);
  }

  @Test
  void aStallOfThisNodeStartsTheTimeoutAgain() {
    CompletableFuture<Reservation> call = unanswered("a");
    node.time.stallMillis(1_000);
    node.time.advanceMillis(249);
    assertThat(call).isNotDone();

    node.store.answer();
    assertThat(call).isCompletedWithValueMatching(Reservation::allowed);
  }

  @Test
  void aNodeThatKeepsLaggingWaitsTwoSecondsMoreAtMost() {
    node.store.lagBy(Duration.ofSeconds(1));
    CompletableFuture<Reservation> call = unanswered("a");

    node.time.advanceMillis(2_249);
    assertThat(call).isNotDone();
    node.time.advanceMillis(1);
    assertThat(call).isDone();
  }

  @Test
  void aFullQueueOnThisNodeIsNoOutage() {
    node.store.failWith(StoreException.Reason.OVERLOAD);

    assertThat(node.spend("p", "a", 1).allowed()).isFalse();
    assertThat(node.engine.outage()).isNull();
  }

  private CompletableFuture<Reservation> unanswered(String key) {
    node.store.holdReplies();
    return node.start(AcquireOptions.SPEND, node.charge("p", key, 1));
  }
}
