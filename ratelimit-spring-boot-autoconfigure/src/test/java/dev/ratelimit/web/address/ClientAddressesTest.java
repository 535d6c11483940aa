package dev.ratelimit.web.address;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.policy.Access;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Laws of the forwarding headers, on seeded random headers. */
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
          ";",
          "\\",
          "٣",
          "\0",
          "9".repeat(20),
          "10.0.0.3,".repeat(40));

  private static final TrustedProxies LISTED =
      TrustedProxies.ofRanges(TrustedProxies.Source.LISTED, List.of("10.0.0.0/8"));

  private final ClientAddresses addresses = behind(LISTED, "X-Forwarded-For");
  private final ClientAddresses rfc7239 = behind(LISTED, "forwarded");
  private final Random random = new Random(11);

  @Test
  void anyHeaderGivesAnAddress() {
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 20_000; i++) {
      String header = anyText();
      seen.add(clientOf(addresses, PROXY, header).countedAs().id());
      seen.add(clientOf(rfc7239, PROXY, header).countedAs().id());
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
    ClientAddresses.Client honest = clientOf(addresses, PROXY, fromProxies);
    for (int i = 0; i < 2_000; i++) {
      String header = anyText() + ", " + fromProxies;
      assertThat(clientOf(addresses, PROXY, header)).as(header).isEqualTo(honest);
    }
  }

  @Test
  void anUntrustedPeerIsTheClientWhateverItSends() {
    for (int i = 0; i < 2_000; i++) {
      assertThat(clientOf(addresses, "198.51.100.7", anyText()).countedAs().id())
          .isEqualTo("198.51.100.7");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      for=198.51.100.7                                              | 198.51.100.7
      proto=https; For="198.51.100.7:4711";by=10.0.0.9              | 198.51.100.7
      for="[2001:db8:1::1]:443", for=10.1.1.1;proto=http            | 2001:db8:1::/64
      for=198.51.100.7;host="a,for=192.0.2.5"                       | 198.51.100.7
      for=198.51.100.7;host="a\\";for=192.0.2.5, for=192.0.2.6\\\\" | 198.51.100.7
      for=198.51.100.7;for=192.0.2.5                                | 10.0.0.1
      for=_hidden                                                   | 10.0.0.1
      proto=https, for=10.1.1.1                                     | 10.1.1.1
      """)
  void forwardedIsReadAsTheProxiesWroteItWhateverAClientPrepends(
      String fromProxies, String client) {
    for (int i = 0; i < 2_000; i++) {
      String header = anyText() + ", " + fromProxies;
      assertThat(clientOf(rfc7239, PROXY, header).countedAs().id()).as(header).isEqualTo(client);
    }
  }

  @Test
  void onlyListedProxiesCanNameAnExemptAddress() {
    ClientAddresses inferred = behind(TrustedProxies.PRIVATE, "X-Forwarded-For");

    assertThat(clientOf(addresses, PROXY, "203.0.113.9").access()).isEqualTo(Access.EXEMPT);
    assertThat(clientOf(inferred, PROXY, "203.0.113.9").access()).isEqualTo(Access.ORDINARY);
    assertThat(clientOf(inferred, "203.0.113.9", "").access()).isEqualTo(Access.EXEMPT);
    assertThat(clientOf(inferred, PROXY, "192.0.2.1").access()).isEqualTo(Access.BLOCKED);
  }

  @Test
  void aListThatMatchesEveryoneBelievesNoEntryOfAClients() {
    ClientAddresses open =
        behind(
            TrustedProxies.ofRanges(TrustedProxies.Source.LISTED, List.of("0.0.0.0/0"))
                .guardedAgainstCatchAll(),
            "X-Forwarded-For");

    assertThat(clientOf(open, PROXY, "203.0.113.9, 198.51.100.7, 10.0.0.2").countedAs().id())
        .isEqualTo("198.51.100.7");
    assertThat(clientOf(open, "198.51.100.7", "203.0.113.9").access()).isEqualTo(Access.ORDINARY);
  }

  @Test
  void aTrustedProxyThatSendsOnlyAnotherHeaderGetsAWarning() {
    addresses.clientOf(new Arrival(PROXY, ""), Map.of("Forwarded", "for=198.51.100.7")::get);

    assertThat(addresses.warning()).contains("has the header Forwarded, but not X-Forwarded-For");
  }

  @Test
  void aBlockedHostInAPrivateRangeIsNoProxy() {
    ClientAddresses inferred =
        new ClientAddresses(
            TrustedProxies.PRIVATE,
            new AddressHeader("X-Forwarded-For"),
            ranges("203.0.113.9"),
            ranges("10.6.6.6"));

    assertThat(clientOf(inferred, "10.6.6.6", "198.51.100.7").access()).isEqualTo(Access.BLOCKED);
    assertThat(clientOf(inferred, PROXY, "198.51.100.7, 10.6.6.6").access())
        .isEqualTo(Access.BLOCKED);
  }

  private static ClientAddresses behind(TrustedProxies proxies, String header) {
    return new ClientAddresses(
        proxies, new AddressHeader(header), ranges("203.0.113.9"), ranges("192.0.2.1"));
  }

  private static ClientAddresses.Client clientOf(
      ClientAddresses addresses, String peer, String forwarded) {
    return addresses.clientOf(new Arrival(peer, forwarded), name -> null);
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
