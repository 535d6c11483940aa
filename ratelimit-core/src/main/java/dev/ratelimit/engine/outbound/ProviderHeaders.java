package dev.ratelimit.engine.outbound;

import dev.ratelimit.engine.outbound.OutboundListener.PauseCause;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a response's headers say of the provider's limit. Malformed values are ignored. */
public final class ProviderHeaders {

  private static final int MAX_HEADERS = 64;
  private static final int LONGEST_VALUE = 1_024;

  /** GitHub also refuses with 403, and Anthropic with 529. */
  private static final Set<Integer> REFUSALS = Set.of(403, 429, 503, 529);

  private static final Pattern RELEVANT = Pattern.compile("retry-after|rate-?limit|^(date|age)$");
  private static final Pattern ZERO = Pattern.compile("0+(\\.0+)?");
  private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");
  private static final Pattern IETF_EMPTY = Pattern.compile("; *r=0+ *(;|$)");
  private static final Pattern IETF_RESET = Pattern.compile("; *t=(\\d+) *(;|$)");

  /** Earlier drafts have one policy: {@code limit=10, remaining=0, reset=5}. */
  private static final Pattern DRAFT_EMPTY = Pattern.compile("(^|,) *remaining=0+ *(,|$)");

  private static final Pattern DRAFT_RESET = Pattern.compile("(?:^|,) *reset=(\\d+) *(,|$)");

  /** A {@code Date} has whole seconds, and takes a while to arrive. */
  private static final Duration DATE_AGE = Duration.ofSeconds(2);

  private final Map<String, String> values = new HashMap<>();

  /** Takes in one of the response's headers. */
  public void add(String name, List<String> lines) {
    String lowerCase = name.toLowerCase(Locale.ROOT);
    if (!lines.isEmpty() && values.size() < MAX_HEADERS && RELEVANT.matcher(lowerCase).find()) {
      String value = lowerCase.equals("ratelimit") ? String.join(",", lines) : lines.get(0);
      if (value.length() <= LONGEST_VALUE) {
        values.put(lowerCase, value.strip());
      }
    }
  }

  /** Returns the pause that the provider asks for, if any. {@code Retry-After} wins. */
  @Nullable Pause pause(int status, Instant now) {
    Duration retryAfter = REFUSALS.contains(status) ? retryAfter(now) : Duration.ZERO;
    if (!retryAfter.isZero()) {
      return new Pause(PauseCause.RETRY_AFTER, retryAfter);
    }
    Duration reset = isCached() ? Duration.ZERO : longer(namedReset(now), ietfReset());
    return reset.isZero() ? null : new Pause(PauseCause.EXHAUSTED, reset);
  }

  private Duration retryAfter(Instant now) {
    Duration precise = HeaderTimes.parseDuration(values.get("retry-after-ms"), 1_000);
    return precise.isZero()
        ? HeaderTimes.until(values.get("retry-after"), providersTime(now))
        : precise;
  }

  /**
   * GitHub, OpenAI, Anthropic and many others send pairs of headers whose names differ in one word,
   * such as {@code x-ratelimit-remaining-tokens} and {@code x-ratelimit-reset-tokens}.
   */
  private Duration namedReset(Instant now) {
    Duration longest = Duration.ZERO;
    for (Map.Entry<String, String> header : values.entrySet()) {
      if (header.getKey().contains("remaining") && ZERO.matcher(header.getValue()).matches()) {
        String reset = values.get(header.getKey().replace("remaining", "reset"));
        longest = longer(longest, HeaderTimes.until(reset, providersTime(now)));
      }
    }
    return longest;
  }

  /** Reads {@code RateLimit: "burst";r=5;t=1, "day";r=0;t=30}. */
  private Duration ietfReset() {
    String header = values.get("ratelimit");
    if (header == null) {
      return Duration.ZERO;
    }
    String policies = QUOTED.matcher(header).replaceAll("");
    Duration longest = resetIfEmpty(policies, DRAFT_EMPTY, DRAFT_RESET);
    for (String policy : policies.split(",", -1)) {
      longest = longer(longest, resetIfEmpty(policy, IETF_EMPTY, IETF_RESET));
    }
    return longest;
  }

  private static Duration resetIfEmpty(String policy, Pattern empty, Pattern reset) {
    Matcher seconds = reset.matcher(policy);
    return empty.matcher(policy).find() && seconds.find()
        ? HeaderTimes.parseDuration(seconds.group(1), 1)
        : Duration.ZERO;
  }

  private boolean isCached() {
    return !HeaderTimes.parseDuration(values.get("age"), 1).isZero();
  }

  /**
   * Returns the time to compare the provider's timestamps with. That is this node's more precise
   * clock if it agrees with the {@code Date} header, and otherwise the header.
   */
  private Instant providersTime(Instant now) {
    Instant date = HeaderTimes.date(values.get("date"));
    boolean differs = date != null && (date.isAfter(now) || date.isBefore(now.minus(DATE_AGE)));
    return date != null && differs ? date : now;
  }

  private static Duration longer(Duration first, Duration second) {
    return first.compareTo(second) >= 0 ? first : second;
  }
}
