package dev.ratelimit.server.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccessRuleTest {

  private static final Port PUBLIC = new Port("server", null, false);

  @Test
  void withoutATokenAPublicPortServesOnlyTheListedProxies() {
    AccessRule rule = AccessRule.of(PUBLIC, null, List.of("10.0.0.0/24", "2001:db8::1"));
    assertThat(rule.check(peer("10.0.0.7"), null)).isNull();
    assertThat(rule.check(peer("2001:db8::1"), null)).isNull();
    assertThat(rule.check(peer("10.0.1.7"), null)).isEqualTo(AccessRule.Denial.UNLISTED_PEER);
    assertThat(rule.check(null, null)).isEqualTo(AccessRule.Denial.UNLISTED_PEER);
  }

  @Test
  void aTokenIsNeededAndEnoughFromAnyAddress() {
    AccessRule rule = AccessRule.of(PUBLIC, "token", List.of("10.0.0.0/24"));
    assertThat(rule.check(peer("192.0.2.1"), "token")).isNull();
    assertThat(rule.check(peer("10.0.0.7"), "toke")).isEqualTo(AccessRule.Denial.WRONG_TOKEN);
  }

  @Test
  void mutualTlsNeedsNothingElse() {
    assertThat(
            AccessRule.of(new Port("server", null, true), null, List.of())
                .check(peer("192.0.2.1"), null))
        .isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "none", "0.0.0.0/0", "::/0"})
  void aListOfNobodyOrEveryoneDoesNotProtectAPort(String proxies) {
    assertThatThrownBy(() -> AccessRule.of(PUBLIC, null, List.of(proxies)))
        .hasMessageContaining("spend anyone's allowance");
  }

  private static SocketAddress peer(String address) {
    return new InetSocketAddress(address, 40_000);
  }
}
