package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.store.Subject;
import inet.ipaddr.IPAddress;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the address that a client is counted by. */
public final class ClientAddresses {

  /** One subscriber commonly holds a whole /64. */
  private static final int IPV6_PREFIX_BITS = 64;

  private static final int LONGEST_ADDRESS = 64;
  private static final int MAX_HOPS = 32;

  /**
   * A client's address, or a proxy's.
   *
   * @param standing that of the whole address, not of what it is counted as
   */
  record Hop(Subject countedAs, boolean trusted, Standing standing) {}

  private final AddressRanges trustedProxies;
  private final AddressRanges exempt;
  private final AddressRanges blocked;
  private final boolean listsAny;

  /** Parsing an address costs more than the rest of a decision. */
  private final Cache<String, Optional<Hop>> hops =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  public ClientAddresses(
      AddressRanges trustedProxies, AddressRanges exempt, AddressRanges blocked) {
    this.trustedProxies = trustedProxies;
    this.exempt = exempt;
    this.blocked = blocked;
    this.listsAny = !exempt.isEmpty() || !blocked.isEmpty();
  }

  /**
   * Returns what an address, or the /64 that one is counted as, is counted as; null if it is
   * neither.
   */
  public static @Nullable Subject countedAs(String text) {
    IPAddress address = parseCounted(text);
    return address == null ? null : subject(address);
  }

  /** Returns the standing of what {@link #countedAs} gave; for a /64, that of its first address. */
  public Standing standingOf(Subject counted) {
    IPAddress address = parseCounted(counted.id());
    return address == null ? Standing.ORDINARY : standingOf(address);
  }

  /** Returns whether any address is exempt or blocked. */
  boolean listsAny() {
    return listsAny;
  }

  Hop clientOf(String peer, Supplier<String> forwardedFor) {
    Hop client = hop(peer).orElseGet(() -> new Hop(subject(peer), false, Standing.ORDINARY));
    if (!client.trusted) {
      return client;
    }
    // Each proxy appends its own peer, so only entries that a trusted one wrote are believed.
    String forwarded = forwardedFor.get();
    for (int end = forwarded.length(), i = 0; client.trusted && end > 0; i++) {
      int comma = forwarded.lastIndexOf(',', end - 1);
      Optional<Hop> previous =
          i < MAX_HOPS ? hop(forwarded.substring(comma + 1, end)) : Optional.empty();
      if (previous.isEmpty()) {
        // The proxy stands in for a client that it does not name, and lends it no exemption.
        return new Hop(
            client.countedAs, true, Standing.of(false, client.standing == Standing.BLOCKED));
      }
      client = previous.get();
      end = comma;
    }
    return client;
  }

  private Optional<Hop> hop(String text) {
    return text.length() > LONGEST_ADDRESS ? Optional.empty() : hops.get(text, this::parse);
  }

  private Optional<Hop> parse(String text) {
    return Optional.ofNullable(AddressRanges.parseAddress(text))
        .map(
            address ->
                new Hop(subject(address), trustedProxies.contains(address), standingOf(address)));
  }

  private Standing standingOf(IPAddress address) {
    return Standing.of(exempt.contains(address), blocked.contains(address));
  }

  private static @Nullable IPAddress parseCounted(String text) {
    return text.length() > LONGEST_ADDRESS
        ? null
        : AddressRanges.parseAddress(text.replaceFirst("(?<=:)/64$", ""));
  }

  private static Subject subject(IPAddress address) {
    return subject(
        (address.isIPv6() ? address.toPrefixBlock(IPV6_PREFIX_BITS) : address).toCanonicalString());
  }

  private static Subject subject(String address) {
    return new Subject(Subject.Kind.ADDRESS, address);
  }
}
