package dev.ratelimit.web.address;

import inet.ipaddr.AddressStringParameters;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import inet.ipaddr.format.util.DualIPv4v6Tries;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** CIDR ranges and single addresses. The time of a lookup does not depend on their number. */
public final class AddressRanges {

  /** No wildcards, and no {@code 10.1} for {@code 10.0.0.1}. */
  private static final IPAddressStringParameters STRICT =
      new IPAddressStringParameters.Builder()
          .allowEmpty(false)
          .allowAll(false)
          .allowPrefixOnly(false)
          .allowSingleSegment(false)
          .allow_inet_aton(false)
          .setRangeOptions(AddressStringParameters.RangeParameters.NO_RANGE)
          .allowWildcardedSeparator(false)
          .toParams();

  private final DualIPv4v6Tries ranges = new DualIPv4v6Tries();

  /** Takes what {@link #parseRange} gave. */
  public AddressRanges(List<IPAddress> ranges) {
    ranges.forEach(this.ranges::add);
  }

  public static IPAddress parseRange(String text) {
    IPAddress range = new IPAddressString(text, STRICT).getAddress();
    // A netmask that is not a prefix would be read as a single, different address.
    if (range == null || (text.contains("/") && !range.isPrefixed())) {
      throw new IllegalArgumentException("Write an address or a CIDR range, such as 10.0.0.0/8.");
    }
    return unmapped(range.isPrefixed() ? range.toPrefixBlock() : range);
  }

  /**
   * Reads one address as servers and proxies write it, with a port or a zone; null if it is none.
   */
  static @Nullable IPAddress parseAddress(String text) {
    String host = text.strip();
    int colon = host.indexOf(':');
    if (host.startsWith("[") && host.contains("]")) {
      host = host.substring(1, host.indexOf(']'));
    } else if (colon >= 0 && colon == host.lastIndexOf(':')) {
      host = host.substring(0, colon);
    }
    if (host.contains("/")) {
      // This is checked before parsing, since the library throws on a prefix length that overflows.
      return null;
    }
    int zone = host.indexOf('%');
    IPAddress address =
        new IPAddressString(zone < 0 ? host : host.substring(0, zone), STRICT).getAddress();
    return address == null ? null : unmapped(address);
  }

  boolean isEmpty() {
    return ranges.isEmpty();
  }

  boolean contains(IPAddress address) {
    return ranges.elementContains(address);
  }

  private static IPAddress unmapped(IPAddress address) {
    return address.isIPv6() && address.toIPv6().isIPv4Mapped()
        ? address.toIPv6().getEmbeddedIPv4Address()
        : address;
  }
}
