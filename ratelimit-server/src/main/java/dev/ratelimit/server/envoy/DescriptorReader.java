package dev.ratelimit.server.envoy;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.runtime.NamedCharges;
import dev.ratelimit.server.envoy.DescriptorCharges.Action;
import dev.ratelimit.server.envoy.proto.Descriptor;
import dev.ratelimit.server.envoy.proto.RateLimitRequest;
import dev.ratelimit.server.request.NamedCallers;
import dev.ratelimit.server.request.ProxiedRequest;
import dev.ratelimit.web.WebRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Turns Envoy's descriptors into charges. */
final class DescriptorReader {

  private static final Log log = LogFactory.getLog(DescriptorReader.class);

  private static final int MAX_DESCRIPTORS = 64;
  private static final List<String> OF_A_CALLER = List.of("policy", "caller");
  private static final List<String> OF_A_REQUEST =
      List.of("path", "method", "remote_address", "api_key");

  private final NamedCharges named;
  private final NamedCallers callers;
  private final WebRules rules;
  private final String apiKeyHeader;
  private final RareWarning warning = new RareWarning();

  DescriptorReader(NamedCharges named, NamedCallers callers, WebRules rules, String apiKeyHeader) {
    this.named = named;
    this.callers = callers;
    this.rules = rules;
    this.apiKeyHeader = apiKeyHeader;
  }

  /**
   * Spends nothing. Throws an {@link IllegalArgumentException} that says what to send instead.
   *
   * @param peer the caller's own address, for a descriptor that names none
   */
  List<DescriptorCharges> read(RateLimitRequest request, String peer) {
    if (request.getDescriptorsCount() == 0 || request.getDescriptorsCount() > MAX_DESCRIPTORS) {
      throw new IllegalArgumentException("Send from 1 to " + MAX_DESCRIPTORS + " descriptors.");
    }
    List<DescriptorCharges> all = new ArrayList<>(request.getDescriptorsCount());
    for (Descriptor descriptor : request.getDescriptorsList()) {
      all.add(read(descriptor, Math.max(1, Integer.toUnsignedLong(request.getHitsAddend())), peer));
    }
    return all;
  }

  private DescriptorCharges read(Descriptor descriptor, long requestHits, String peer) {
    if (descriptor.hasLimit()) {
      throw new IllegalArgumentException(
          "A descriptor must not set its own limit. Define a tier, and name it in the entry 'tier'.");
    }
    Map<String, String> entries = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
    descriptor
        .getEntriesList()
        .forEach(entry -> entries.putIfAbsent(entry.getKey(), entry.getValue().toStringUtf8()));
    long hits = descriptor.hasHitsAddend() ? descriptor.getHitsAddend().getValue() : requestHits;
    Action action = actionOf(descriptor, entries, hits);
    List<Charge> charges = new ArrayList<>(2);
    for (Charge one : chargesForOneHit(entries, peer)) {
      charges.add(one.costing(times(one.cost(), action == Action.CHECK ? 1 : hits), 0));
    }
    return new DescriptorCharges(action, charges);
  }

  private static Action actionOf(Descriptor descriptor, Map<String, String> entries, long hits) {
    String charge = entries.get("charge");
    if (charge != null && !charge.equals("always")) {
      throw new IllegalArgumentException(
          "Give the entry 'charge' the value 'always', or leave it out.");
    } else if (descriptor.getIsNegativeHits()) {
      return Action.REFUND;
    } else if (charge != null) {
      return Action.RECORD;
    }
    return hits == 0 ? Action.CHECK : Action.SPEND;
  }

  private List<Charge> chargesForOneHit(Map<String, String> entries, String peer) {
    if (OF_A_CALLER.stream().anyMatch(entries::containsKey)) {
      return named.chargesOf(
          required(entries, "policy"),
          callers.of(required(entries, "caller"), entries.get("tier")),
          1);
    } else if (OF_A_REQUEST.stream().anyMatch(entries::containsKey)) {
      return rules
          .open(
              new ProxiedRequest(
                  entries.getOrDefault("method", "GET"),
                  entries.getOrDefault("path", "/"),
                  entries.getOrDefault("remote_address", peer),
                  name -> header(entries, name)))
          .pathCharges();
    }
    // It may be meant for another service, and an error would switch off the other descriptors too.
    if (warning.claim()) {
      log.warn(
          "A descriptor from Envoy is not limited, because it has none of the entries %s or %s."
              .formatted(OF_A_CALLER, OF_A_REQUEST));
    }
    return List.of();
  }

  private List<String> header(Map<String, String> entries, String name) {
    String value = entries.get(name.equalsIgnoreCase(apiKeyHeader) ? "api_key" : "header:" + name);
    return value == null ? List.of() : List.of(value);
  }

  private static String required(Map<String, String> entries, String key) {
    String value = entries.get(key);
    if (value == null || value.isBlank()) {
      throw new IllegalArgumentException(
          "A descriptor that names a policy or a caller needs both, but '"
              + key
              + "' is missing or blank.");
    }
    return value;
  }

  /**
   * The hits are unsigned. The product stops at a cost that no limit admits, so that sums cannot
   * overflow.
   */
  private static long times(long cost, long hits) {
    return cost == 0
        ? 0
        : Long.compareUnsigned(hits, Limit.MAX_USED / cost) > 0 ? Limit.MAX_USED : cost * hits;
  }
}
