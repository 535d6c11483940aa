package dev.ratelimit.server.access;

import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.web.address.AddressRanges;
import dev.ratelimit.web.address.TrustedProxies;
import inet.ipaddr.IPAddressNetwork;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says who may ask one port for a decision, and so may spend anyone's allowance. */
public final class AccessRule {

  public static final String TOKEN_HEADER = "X-RateLimit-Token";

  private static final String TRUSTED_PROXIES = "ratelimit.trusted-proxies";
  private static final IPAddressNetwork.IPAddressGenerator ADDRESSES =
      new IPAddressNetwork.IPAddressGenerator();

  /** Why a caller gets no decision. */
  public enum Denial {
    WRONG_TOKEN("Send the value of ratelimit.server.token in the header " + TOKEN_HEADER + "."),
    UNLISTED_PEER("This address is not in ratelimit.trusted-proxies.");

    private final String message;

    Denial(String message) {
      this.message = message;
    }

    public String message() {
      return message;
    }
  }

  private final @Nullable Token token;
  private final @Nullable TrustedProxies peers;

  private AccessRule(@Nullable Token token, @Nullable TrustedProxies peers) {
    this.token = token;
    this.peers = peers;
  }

  /**
   * Uses the first protection that is set up: the token, a restricted port, or the listed proxies.
   */
  static AccessRule of(Port port, @Nullable String token, List<String> trustedProxies) {
    if (token != null || port.isRestricted()) {
      return new AccessRule(token == null ? null : new Token(token), null);
    }
    List<String> ranges =
        trustedProxies.stream()
            .map(String::strip)
            .filter(range -> !range.isEmpty() && !range.equalsIgnoreCase("none"))
            .toList();
    ranges.forEach(
        range ->
            InvalidSettingException.parsing(TRUSTED_PROXIES, range, AddressRanges::parseRange));
    TrustedProxies peers =
        TrustedProxies.ofRanges(TrustedProxies.Source.LISTED, ranges).guardedAgainstCatchAll();
    if (ranges.isEmpty() || peers.source() == TrustedProxies.Source.EVERYONE) {
      throw port.unprotected(
          ("Whoever reaches this port could spend anyone's allowance. Set ratelimit.server.token,"
                  + " require client certificates with %s.ssl.client-auth and a trust store,"
                  + " or list the callers' own addresses in %s.")
              .formatted(port.prefix(), TRUSTED_PROXIES));
    }
    return new AccessRule(null, peers);
  }

  /** Returns null if the caller may ask. */
  public @Nullable Denial check(@Nullable SocketAddress peer, @Nullable String sentToken) {
    if (token != null && !token.matches(sentToken)) {
      return Denial.WRONG_TOKEN;
    }
    return peers == null
            || (peer instanceof InetSocketAddress socket
                && peers.asPeer().test(ADDRESSES.from(socket.getAddress().getAddress())))
        ? null
        : Denial.UNLISTED_PEER;
  }
}
