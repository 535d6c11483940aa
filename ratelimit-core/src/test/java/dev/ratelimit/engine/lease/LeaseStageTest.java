package dev.ratelimit.engine.lease;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.lang.ref.WeakReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LeaseStageTest {

  private static final TestPolicy LEASED = policy("p", "100000/day").with(Consistency.LEASED);

  private final TestNode node = new TestNode(LEASED);

  @Test
  void aBusyKeyRarelyAsksTheStoreAndGivesBackWhatItDidNotUse() {
    int before = node.store.calls();
    IntStream.range(0, 5_000).forEach(i -> node.spend("p", "a", 1));
    assertThat(node.store.calls() - before).isBetween(1, 50);
    assertThat(node.stored("p", "a")).isLessThan(95_000);

    // The bucket regains one permit in this time.
    node.time.advanceMillis(1_100);
    assertThat(node.stored("p", "a")).isEqualTo(95_001);
  }

  @Test
  void anAsyncNodeKeepsToItsShareWhileItsQueueIsFull() {
    TestNode async = new TestNode(policy("p", "100/day").with(Consistency.ASYNC));
    async.store.failWith(StoreException.Reason.OVERLOAD);

    assertThat(IntStream.range(0, 1_000).filter(i -> async.spend("p", "a", 1).allowed()))
        .hasSize(100);
  }

  @Test
  void nodesCountEachOtherOnceAndNoticeOneThatLeaves() {
    TestNode other = new TestNode(node, LEASED);
    node.time.advanceMillis(5_000);
    assertThat(node.engine.leases().nodes()).isEqualTo(2);

    other.engine.close();
    node.time.advanceMillis(1_000);
    assertThat(node.engine.leases().nodes()).isEqualTo(1);
  }

  @Test
  void aLongRequestDoesNotKeepLaterBlocksInMemory() {
    ChargeResult.Block held = blockAfter(null);
    WeakReference<ChargeResult.Block> later = new WeakReference<>(blockAfter(held));
    node.time.advanceMillis(1_100);

    await()
        .until(
            () -> {
              System.gc();
              return later.get() == null;
            });
    assertThat(held.takeBack(1)).isFalse();
  }

  /** Spends until another block than this one pays. */
  private ChargeResult.Block blockAfter(ChargeResult.Block earlier) {
    return Stream.generate(() -> node.spend("p", "a", 1).nearest().block())
        .filter(block -> block != null && !block.equals(earlier))
        .findFirst()
        .orElseThrow();
  }
}
