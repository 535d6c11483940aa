package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.testing.TestNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShadowStageTest {

  private final TestNode node =
      new TestNode(
          policy("real", "3/day"),
          policy("trial", "1/day").shadow(),
          policy("roomy", "9/day").shadow());

  @Test
  void shadowPoliciesCountWhatIsAllowedAndRefuseNothing() {
    assertThat(
            Stream.generate(
                    () ->
                        node.decide(
                                AcquireOptions.SPEND,
                                node.charge("trial", "a", 1),
                                node.charge("roomy", "a", 1),
                                node.charge("real", "a", 1))
                            .allowed())
                .limit(5))
        .containsExactly(true, true, true, false, false);
    assertThat(node.policy("trial").total(false)).isEqualTo(2);
    assertThat(node.stored("roomy", "a")).isEqualTo(6);
  }

  @Test
  void aShadowPolicyAloneShowsNoCounts() {
    node.spend("trial", "a", 1);

    assertThat(node.spend("trial", "a", 1).decision()).isEqualTo(Decision.uncounted("trial"));
  }
}
