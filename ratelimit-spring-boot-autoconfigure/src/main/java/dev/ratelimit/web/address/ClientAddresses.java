package dev.ratelimit.web.address;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Access;
import dev.ratelimit.store.LimitKey;
import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Finds the address that a client is counted by. */
public final class ClientAddresses {

  private static final Log log = LogFactory.getLog(ClientAddresses.class);

  /** One subscriber commonly holds a whole /64. */
  private static final int IPV6_PREFIX_BITS = 64;

  private static final int LONGEST_ADDRESS = 64;
  private static final int MAX_HOPS = 32;

  /**
   * A request's client.
   *
   * @param access whether the full address is exempt or blocked, even if it is counted by its /64
   */
  public record Client(LimitKey countedAs, Access access) {
    private Client withoutExemption() {
      return access == Access.EXEMPT ? new Client(countedAs, Access.ORDINARY) : this;
    }
  }

  /** A client's address, or a proxy's. */
  private record Hop(
      Client client, boolean trustedAsPeer, boolean trustedAsEntry, boolean isPrivate) {}

  private final TrustedProxies proxies;
  private final AddressHeader header;
  private final AddressRanges exempt;
  private final AddressRanges blocked;
  private final boolean listsAny;
  private final AtomicReference<@Nullable String> warning = new AtomicReference<>();

  /** Parsing an address costs more than the rest of a decision. */
  private final Cache<String, Optional<Hop>> hops =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  public ClientAddresses(
      TrustedProxies proxies, AddressHeader header, AddressRanges exempt, AddressRanges blocked) {
    this.proxies = proxies;
    this.header = header;
    this.exempt = exempt;
    this.blocked = blocked;
    this.listsAny = !exempt.isEmpty() || !blocked.isEmpty();
  }

  public AddressHeader header() {
    return header;
  }

  public TrustedProxies proxies() {
    return proxies;
  }

  /**
   * Returns the warning that a proxy seems to be missing from the settings, if there has been one.
   */
  public @Nullable String warning() {
    return warning.get();
  }

  /** Returns the key for an address or for an IPv6 /64 prefix, or null if the text is neither. */
  public static @Nullable LimitKey countedAs(String text) {
    IPAddress address = parseCounted(text);
    return address == null ? null : limitKey(address);
  }

  /** Returns whether an address key is exempt or blocked. A /64 is judged by its first address. */
  public Access accessOf(LimitKey counted) {
    IPAddress address = parseCounted(counted.id());
    return address == null ? Access.ORDINARY : accessOf(address);
  }

  /** Returns whether any address is exempt or blocked. */
  public boolean listsAny() {
    return listsAny;
  }

  /**
   * Returns the last address that is not a trusted proxy's. The function reads the request's
   * headers.
   */
  public Client clientOf(Arrival arrival, Function<String, @Nullable String> headers) {
    Hop hop = hop(arrival.peer()).orElse(null);
    if (hop == null) {
      return new Client(limitKey(arrival.peer()), Access.ORDINARY);
    } else if (hop.trustedAsPeer && !arrival.forwarded().isEmpty()) {
      return forwardedBy(hop, arrival.forwarded());
    } else if (warning.get() == null && hop.trustedAsPeer) {
      warnIfForwarded(
          arrival,
          headers,
          "not " + header.name(),
          "Make the proxy write that header, or set ratelimit.client-address-header.");
    } else if (warning.get() == null
        && hop.isPrivate
        && proxies.source() == TrustedProxies.Source.UNSET) {
      warnIfForwarded(
          arrival,
          headers,
          "no proxy is trusted",
          "Set ratelimit.trusted-proxies to the proxies' addresses, or to none.");
    }
    return hop.client;
  }

  /** Each proxy appends its own peer, so only entries that a trusted one wrote are believed. */
  private Client forwardedBy(Hop peer, String forwarded) {
    Hop hop = peer;
    int end = forwarded.length();
    int count = 0;
    do {
      int comma = header.commaBefore(forwarded, end);
      Optional<Hop> previous =
          ++count > MAX_HOPS
              ? Optional.empty()
              : hop(header.addressIn(forwarded.substring(comma + 1, end)));
      if (previous.isEmpty()) {
        // The proxy gave no valid address for its client, so the proxy itself is counted.
        return hop.client.withoutExemption();
      }
      hop = previous.get();
      end = comma;
    } while (hop.trustedAsEntry && end > 0);
    return proxies.source() == TrustedProxies.Source.LISTED
        ? hop.client
        : hop.client.withoutExemption();
  }

  private void warnIfForwarded(
      Arrival arrival, Function<String, @Nullable String> headers, String problem, String fix) {
    for (String name :
        List.of(
            header.name(), AddressHeader.X_FORWARDED_FOR, AddressHeader.FORWARDED, "X-Real-IP")) {
      if (!arrival.forwarded().isEmpty() || headers.apply(name) != null) {
        String text =
            "A request from %s has the header %s, but %s, so all anonymous clients behind that address share one allowance. %s"
                .formatted(arrival.peer(), name, problem, fix);
        if (warning.compareAndSet(null, text)) {
          log.warn(text);
        }
        return;
      }
    }
  }

  private Optional<Hop> hop(String text) {
    return text.length() > LONGEST_ADDRESS ? Optional.empty() : hops.get(text, this::parse);
  }

  private Optional<Hop> parse(String text) {
    IPAddress address = AddressRanges.parseAddress(text);
    if (address == null) {
      return Optional.empty();
    }
    Access access = accessOf(address);
    // A blocked host in a private range must not get past by naming another address.
    boolean mayBeProxy =
        access != Access.BLOCKED || proxies.source() == TrustedProxies.Source.LISTED;
    return Optional.of(
        new Hop(
            new Client(limitKey(address), access),
            mayBeProxy && proxies.asPeer().test(address),
            mayBeProxy && proxies.asEntry().test(address),
            TrustedProxies.PRIVATE.asPeer().test(address)));
  }

  private Access accessOf(IPAddress address) {
    return Access.of(exempt.contains(address), blocked.contains(address));
  }

  private static @Nullable IPAddress parseCounted(String text) {
    return text.length() > LONGEST_ADDRESS
        ? null
        : AddressRanges.parseAddress(text.replaceFirst("(?<=:)/64$", ""));
  }

  private static LimitKey limitKey(IPAddress address) {
    return limitKey(
        (address.isIPv6() ? address.toPrefixBlock(IPV6_PREFIX_BITS) : address).toCanonicalString());
  }

  private static LimitKey limitKey(String address) {
    return new LimitKey(LimitKey.Kind.ADDRESS, address);
  }
}
