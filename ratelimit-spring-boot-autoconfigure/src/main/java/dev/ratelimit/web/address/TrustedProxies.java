package dev.ratelimit.web.address;

import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * The proxies that are trusted to report a client's address.
 *
 * @param description the ranges or patterns, for operators
 * @param asPeer says whether an address is a proxy's when a connection comes from it
 * @param asEntry says the same of an entry in the header
 */
public record TrustedProxies(
    Source source, String description, Predicate<IPAddress> asPeer, Predicate<IPAddress> asEntry) {

  /** Loopback and private ranges: those that Spring Boot gives Tomcat. */
  public static final TrustedProxies PRIVATE =
      ofRanges(
          Source.APPLICATION,
          List.of(
              "10.0.0.0/8",
              "172.16.0.0/12",
              "192.168.0.0/16",
              "169.254.0.0/16",
              "100.64.0.0/10",
              "127.0.0.0/8",
              "::1/128",
              "fc00::/7",
              "fe80::/10"));

  /** Where the list of proxies came from. */
  public enum Source {
    /** They are listed in {@code ratelimit.trusted-proxies}. */
    LISTED,
    /**
     * They come from the server's forwarding settings. Those ranges are wide, and may include
     * clients.
     */
    APPLICATION,
    /** A list matches every address, so that a client's entries cannot be told from a proxy's. */
    EVERYONE,
    /** No setting names any proxy, so none is trusted. */
    UNSET
  }

  /** Throws an {@link IllegalArgumentException} unless each text is an address or a CIDR range. */
  public static TrustedProxies ofRanges(Source source, List<String> texts) {
    AddressRanges ranges =
        new AddressRanges(texts.stream().map(AddressRanges::parseRange).toList());
    return new TrustedProxies(
        source,
        texts.isEmpty() ? "none" : String.join(", ", texts),
        ranges::contains,
        ranges::contains);
  }

  /** Reads one of Tomcat's lists of proxies, which is CIDR ranges or else a regular expression. */
  public static TrustedProxies ofTomcat(String list) {
    TrustedProxies proxies;
    if (list.contains("/") || list.isBlank()) {
      proxies = ofRanges(Source.APPLICATION, List.of(StringUtils.tokenizeToStringArray(list, ",")));
    } else {
      Predicate<String> pattern = Pattern.compile(list).asMatchPredicate();
      // Tomcat sees an IPv6 peer in full, and an entry usually compressed.
      Predicate<IPAddress> matches =
          address ->
              pattern.test(address.toNormalizedString())
                  || pattern.test(address.toCanonicalString());
      proxies = new TrustedProxies(Source.APPLICATION, list, matches, matches);
    }
    return proxies.guardedAgainstCatchAll();
  }

  /**
   * Guards against a list that matches everyone, such as {@code .*} or {@code 0.0.0.0/0}, which
   * would let a client forge its address. Such a list trusts any peer, but only private addresses
   * in the header.
   */
  public TrustedProxies guardedAgainstCatchAll() {
    boolean everyone =
        trustsAll("192.0.2.1", "203.0.113.254") || trustsAll("2001:db8::1", "3fff::1");
    return everyone
        ? new TrustedProxies(Source.EVERYONE, description, asPeer, PRIVATE.asEntry)
        : this;
  }

  private boolean trustsAll(String... addresses) {
    return Stream.of(addresses).map(AddressRanges::parseRange).allMatch(asEntry);
  }

  public TrustedProxies or(TrustedProxies other) {
    return new TrustedProxies(
        source,
        description + ", " + other.description,
        asPeer.or(other.asPeer),
        asEntry.or(other.asEntry));
  }
}
