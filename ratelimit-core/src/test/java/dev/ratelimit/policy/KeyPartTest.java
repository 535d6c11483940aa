package dev.ratelimit.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyPartTest {

  @ParameterizedTest
  @CsvSource({
    "User, user",
    "USERNAME, username",
    "claim: org_id, claim:org_id",
    "claim:https://example.com/org, claim:https://example.com/org",
    "param:email   IGNORE_CASE, param:email ignore-case",
    "header:X-Id ignoreCase, header:X-Id ignore-case"
  })
  void aPartIsReadAsPeopleTypeIt(String typed, String shown) {
    assertThat(KeyPart.parse(typed)).hasToString(shown).isEqualTo(KeyPart.parse(shown));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ignore-case", "ip ignore-case", "claim", "claim:", "param:a lower"})
  void aWrongPartShowsTheRightForms(String typed) {
    assertThatThrownBy(() -> KeyPart.parse(typed))
        .hasMessageContaining("'param:email ignore-case'");
  }

  @Test
  void allSpellingsOfANameAreOne() {
    assertThat(
            Stream.of("kissi", " KISSI\t", "\u0001Kißi\u00a0", "\u212aıẞİ", "\u2003kiſſi")
                .map(KeyPart.parse("username")::normalize))
        .containsOnly("kissi");
  }

  @Test
  void aValueStaysAsItIsWithoutIgnoreCase() {
    assertThat(KeyPart.parse("param:code").normalize(" aB")).isEqualTo(" aB");
  }
}
