package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Laws of {@code X-Forwarded-For}, on seeded random headers. */
class ClientAddressesTest {
  private static final String PROXY = "10.0.0.1";
  private static final List<String> PIECES =
      List.of(
          ",",
          ",",
          ", ",
          " ",
          "\t",
          ".",
          ":",
          "::",
          "[",
          "]",
          "%",
          "/",
          "*",
          "-",
          "_",
          "\"",
          "0",
          "1",
          "255",
          "256",
          "0x7f",
          "0b1",
          "ffff",
          "::ffff:",
          "10.0.0.2",
          "192.0.2.1",
          "203.0.113.9",
          "2001:db8::1",
          ":443",
          "%eth0",
          "/8",
          "unknown",
          "for=",
          "٣",
          "\0",
          "9".repeat(20),
          "10.0.0.3,".repeat(40));

  private final ClientAddresses addresses =
      new ClientAddresses(ranges("10.0.0.0/8"), ranges("203.0.113.9"), ranges("192.0.2.1"));
  private final Random random = new Random(11);

  @Test
  void anyHeaderGivesAnAddress() {
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 20_000; i++) {
      String header = anyText();
      seen.add(addresses.clientOf(PROXY, () -> header).countedAs().id());
    }
    assertThat(seen)
        .contains(PROXY, "192.0.2.1", "2001:db8::/64")
        .allMatch(id -> id.matches("(\\d{1,3}\\.){3}\\d{1,3}|[0-9a-f:]+/64"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "198.51.100.7",
        "192.168.0.7:5555, 10.1.1.1",
        "[2001:db8:1::1]:443",
        "192.0.2.1",
        "unknown",
        "unknown, 10.1.1.1"
      })
  void nothingThatAClientPrependsChangesTheResult(String fromProxies) {
    ClientAddresses.Hop honest = addresses.clientOf(PROXY, () -> fromProxies);
    for (int i = 0; i < 2_000; i++) {
      String header = anyText() + ", " + fromProxies;
      assertThat(addresses.clientOf(PROXY, () -> header)).as(header).isEqualTo(honest);
    }
  }

  @Test
  void anUntrustedPeerIsTheClientWhateverItSends() {
    for (int i = 0; i < 2_000; i++) {
      assertThat(addresses.clientOf("198.51.100.7", this::anyText).countedAs().id())
          .isEqualTo("198.51.100.7");
    }
  }

  private String anyText() {
    return random
        .ints(random.nextInt(8), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(Collectors.joining());
  }

  private static AddressRanges ranges(String range) {
    return new AddressRanges(List.of(AddressRanges.parseRange(range)));
  }
}
