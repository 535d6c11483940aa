package dev.ratelimit.server.http;

import dev.ratelimit.Decision;
import dev.ratelimit.support.Names;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * A decision, as {@code POST /v1/acquire} gives it. Times are seconds, rounded up to a millisecond.
 *
 * @param limit null if nothing was counted, in which case {@code remaining} is null too
 * @param retryAfter null if waiting does not help
 */
record DecisionJson(
    boolean allowed,
    String outcome,
    String policy,
    @Nullable Long limit,
    @Nullable Long remaining,
    @Nullable BigDecimal retryAfter,
    BigDecimal resetAfter) {

  private static final JsonMapper JSON = new JsonMapper();

  static String of(Decision decision) {
    boolean counted = decision.limit() != Decision.UNCOUNTED;
    return JSON.writeValueAsString(
        new DecisionJson(
            decision.allowed(),
            Names.ofConstant(decision.outcome()),
            decision.policy(),
            counted ? decision.limit() : null,
            counted ? decision.remaining() : null,
            decision.retryAfter().equals(Decision.NEVER) ? null : seconds(decision.retryAfter()),
            seconds(decision.resetAfter())));
  }

  private static BigDecimal seconds(Duration time) {
    return BigDecimal.valueOf(time.plusNanos(999_999).toMillis(), 3);
  }
}
