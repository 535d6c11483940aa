package dev.ratelimit.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThresholdTest {

  @Test
  void percentsMayBeFractionalOrAboveAHundred() {
    assertThat(Threshold.parseAll("150%, 99.5 %,80%, 80.0%"))
        .extracting(Threshold::percent)
        .containsExactly(80.0, 99.5, 150.0);
    assertThat(Threshold.parseAll("none")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.8", "80", "", "0%", "-5%", "1001%", "1.234%"})
  void anErrorNamesTheThreshold(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Threshold.parseAll("50%, " + text))
        .withMessageStartingWith("'" + text + "' is");
  }
}
