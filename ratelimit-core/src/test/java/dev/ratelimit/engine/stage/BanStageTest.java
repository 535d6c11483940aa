package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BanStageTest {

  @Test
  void theLastAllowedRefusalBansTheKeyOnEveryNode() {
    TestPolicy policy = policy("p", "1/min").banAfter(3);
    TestNode node = new TestNode(policy);

    assertThat(Stream.generate(() -> node.spend("p", "a", 1).decision().outcome()).limit(5))
        .containsExactly(
            Outcome.ALLOWED, Outcome.LIMITED, Outcome.LIMITED, Outcome.BANNED, Outcome.BANNED);
    assertThat(node.events(RateLimitEvent.Banned.class)).hasSize(1);
    node.time.advanceMillis(120_000);
    assertThat(new TestNode(node, policy).spend("p", "a", 1).decision().outcome())
        .isEqualTo(Outcome.BANNED);
  }

  @Test
  void peeksEarnNoBan() {
    TestNode node = new TestNode(policy("p", "1/min").banAfter(2));
    node.spend("p", "a", 1);

    assertThat(
            Stream.generate(
                    () ->
                        node.decide(AcquireOptions.PEEK, node.charge("p", "a", 1))
                            .decision()
                            .outcome())
                .limit(5))
        .containsOnly(Outcome.LIMITED);
  }

  @Test
  void anAsyncNodeThatHasSpentItsShareBansNobody() {
    TestPolicy policy = policy("p", "20/min").with(Consistency.ASYNC).banAfter(5);
    TestNode node = new TestNode(policy);
    IntStream.range(0, 9).forEach(i -> new TestNode(node, policy));
    node.time.advanceMillis(1_000);
    node.store.holdReplies();

    assertThat(Stream.generate(() -> node.spend("p", "a", 1).decision().outcome()).limit(12))
        .containsOnly(Outcome.ALLOWED, Outcome.LIMITED);
    node.store.answer();
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
  }
}
