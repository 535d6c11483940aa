package dev.ratelimit.web.address;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.LimitKey;
import java.util.List;

/** No header makes the parser throw, and nothing that a client writes changes whom it counts as. */
public final class ForwardingHeaderFuzzer {

  private static final String CLIENT = "198.51.100.9";
  private static final ClientAddresses LIST = reading(AddressHeader.X_FORWARDED_FOR);
  private static final ClientAddresses RFC_7239 = reading(AddressHeader.FORWARDED);

  private ForwardingHeaderFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, ISO_8859_1);
    assertThat(countedAs(LIST, text).kind()).isEqualTo(LimitKey.Kind.ADDRESS);
    assertThat(countedAs(RFC_7239, text).kind()).isEqualTo(LimitKey.Kind.ADDRESS);

    assertThat(countedAs(LIST, text + ", " + CLIENT + ", 10.0.0.2").id()).isEqualTo(CLIENT);
    // A proxy also repeats the client's Host, as a quoted string.
    String host = text.replace("\\", "\\\\").replace("\"", "\\\"");
    assertThat(countedAs(RFC_7239, text + ", for=" + CLIENT + ";host=\"" + host + "\"").id())
        .isEqualTo(CLIENT);
  }

  private static LimitKey countedAs(ClientAddresses addresses, String header) {
    return addresses.clientOf(new Arrival("10.0.0.1", header), name -> null).countedAs();
  }

  private static ClientAddresses reading(String header) {
    AddressRanges none = new AddressRanges(List.of());
    return new ClientAddresses(TrustedProxies.PRIVATE, new AddressHeader(header), none, none);
  }
}
