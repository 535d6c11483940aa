package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.Subject;
import java.util.Optional;

/** Finds the address that a client is counted by. */
public final class ClientAddresses {

  /** One subscriber commonly holds a whole /64. */
  private static final int IPV6_PREFIX_BITS = 64;

  private static final int LONGEST_ADDRESS = 64;
  private static final int MAX_HOPS = 32;

  private record Hop(String countedAs, boolean trusted) {}

  private final AddressRanges trustedProxies;

  /** Parsing an address costs more than the rest of a decision. */
  private final Cache<String, Optional<Hop>> hops =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  public ClientAddresses(AddressRanges trustedProxies) {
    this.trustedProxies = trustedProxies;
  }

  Subject of(WebRequest request) {
    String peer = request.peerAddress();
    Hop client = hop(peer).orElseGet(() -> new Hop(peer, false));
    if (client.trusted) {
      // Each proxy appends its own peer, so only entries that a trusted one wrote are believed.
      String forwarded = request.forwardedFor();
      int end = forwarded.length();
      for (int i = 0; i < MAX_HOPS && client.trusted && end > 0; i++) {
        int comma = forwarded.lastIndexOf(',', end - 1);
        Optional<Hop> previous = hop(forwarded.substring(comma + 1, end));
        if (previous.isEmpty()) {
          break;
        }
        client = previous.get();
        end = comma;
      }
    }
    return new Subject(Subject.Kind.ADDRESS, client.countedAs);
  }

  private Optional<Hop> hop(String text) {
    return text.length() > LONGEST_ADDRESS ? Optional.empty() : hops.get(text, this::parse);
  }

  private Optional<Hop> parse(String text) {
    return Optional.ofNullable(AddressRanges.parseAddress(text))
        .map(
            address ->
                new Hop(
                    (address.isIPv6() ? address.toPrefixBlock(IPV6_PREFIX_BITS) : address)
                        .toCanonicalString(),
                    trustedProxies.contains(address)));
  }
}
