package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.autoconfigure.settings.RateLimitProperties.ClientSettings;
import dev.ratelimit.engine.outbound.OutboundClient;
import dev.ratelimit.engine.outbound.ProviderLimits;
import dev.ratelimit.outbound.ClientRoutes;
import dev.ratelimit.outbound.UrlPattern;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.support.InvalidSettingException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks and parses one entry of {@code ratelimit.clients}. */
record ClientReader(String name, ClientSettings settings) {

  private static final Duration LONGEST_WAIT = Duration.ofDays(1);
  private static final Duration LONGEST_PAUSE = Duration.ofDays(31);
  private static final int MAX_RETRIES = 100;
  private static final Pattern HEADER_KEY = Pattern.compile("(?i)\\s*header\\s*:\\s*[\\w.-]+\\s*");

  static ClientRoutes readAll(RateLimitProperties properties) {
    Map<UrlPattern, OutboundClient> routes = new LinkedHashMap<>();
    Spellings.merge(properties.clients())
        .forEach((name, client) -> new ClientReader(name, client).addTo(routes, properties.zone()));
    return new ClientRoutes(routes);
  }

  private void addTo(Map<UrlPattern, OutboundClient> routes, ZoneId zone) {
    require(
        !settings.urls().isEmpty(),
        "urls",
        null,
        "List the URLs that this client limits, such as https://api.example.com/**.");
    OutboundClient client = read(zone);
    for (String url : settings.urls()) {
      OutboundClient other = routes.putIfAbsent(parseUrl(url), client);
      if (other != null && !other.equals(client)) {
        throw new InvalidSettingException(
            property("urls"),
            UrlPattern.originToShow(url),
            "The client '%s' has the same URL pattern, and a call can belong to only one client. Merge the two clients' limits into one client."
                .formatted(other.name()));
      }
    }
  }

  private UrlPattern parseUrl(String url) {
    try {
      return UrlPattern.parse(url);
    } catch (IllegalArgumentException e) {
      throw new InvalidSettingException(
          property("urls"), UrlPattern.originToShow(url), String.valueOf(e.getMessage()));
    }
  }

  private OutboundClient read(ZoneId zone) {
    require(
        !settings.limits().isEmpty(),
        "limits",
        null,
        "Give the provider's limit, such as 10/s. To obey only the provider's responses, write unlimited.");
    requireTime(
        "max-wait", settings.maxWait(), Duration.ZERO, LONGEST_WAIT, "0s to 1d, such as 30s");
    requireTime(
        "max-pause",
        settings.maxPause(),
        Duration.ofMillis(1),
        LONGEST_PAUSE,
        "1ms to 31d, such as 1h");
    require(
        settings.maxRetries() >= 0 && settings.maxRetries() <= MAX_RETRIES,
        "max-retries",
        settings.maxRetries(),
        "Use a number from 0 to " + MAX_RETRIES + ".");
    return OutboundClient.of(
        name,
        InvalidSettingException.parsing(
            property("limits"),
            String.join(", ", settings.limits()),
            text -> ProviderLimits.parse(text, zone)),
        key(),
        settings.maxWait(),
        settings.maxPause(),
        settings.maxRetries());
  }

  private List<KeyPart> key() {
    List<String> parts = settings.key();
    if (parts.isEmpty() || (parts.size() == 1 && parts.get(0).strip().equalsIgnoreCase("global"))) {
      return KeyPart.GLOBAL;
    }
    // The value is not shown, since it may be the API key itself.
    require(
        parts.stream().allMatch(HEADER_KEY.asMatchPredicate()),
        "key",
        null,
        "Use global, or a request header's name, as in header:Authorization.");
    return parts.stream().map(KeyPart::parse).toList();
  }

  private void requireTime(
      String setting, Duration time, Duration least, Duration most, String range) {
    require(
        time.compareTo(least) >= 0 && time.compareTo(most) <= 0,
        setting,
        time,
        "Use a time from " + range + ".");
  }

  private void require(boolean condition, String setting, @Nullable Object value, String action) {
    if (!condition) {
      throw new InvalidSettingException(property(setting), value, action);
    }
  }

  private String property(String setting) {
    return "ratelimit.clients." + name + "." + setting;
  }
}
