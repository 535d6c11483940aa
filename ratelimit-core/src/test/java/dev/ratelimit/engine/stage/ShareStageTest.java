package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShareStageTest {

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
  void oneOfTwoNodesAdmitsHalfOfTheLimit(Algorithm algorithm) {
    TestNode node = oneOfTwoInAnOutage(policy("p", "10/min").with(algorithm));

    assertThat(IntStream.range(0, 10).filter(i -> node.spend("p", "a", 1).allowed())).hasSize(5);
  }

  @Test
  void anotherPolicyOfTheSameRequestIsCountedWhole() {
    TestNode node = oneOfTwoInAnOutage(policy("p", "10/min"));
    node.decide(AcquireOptions.SPEND, node.charge("p", "a", 1), node.charge("whole", "a", 1));

    assertThat(node.spend("whole", "a", 1).decision().remaining()).isEqualTo(8);
  }

  private static TestNode oneOfTwoInAnOutage(TestPolicy shared) {
    shared.with(OnStoreFailure.SHARE);
    TestNode node = new TestNode(new TestNode(shared), shared, policy("whole", "10/min"));
    node.store.failWith(StoreException.Reason.CONNECTION);
    return node;
  }
}
