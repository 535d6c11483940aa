package dev.ratelimit;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One caller's own limits and billing anchor. The limits replace those of the caller's tier, and
 * the anchor sets the day on which monthly quotas reset. Instances are immutable.
 */
public final class Contract {

  private static final Contract STANDARD = new Contract(Map.of(), null);

  private static final Instant EARLIEST = OffsetDateTime.MIN.toInstant().plusSeconds(2 * 86_400);
  private static final Instant LATEST = OffsetDateTime.MAX.toInstant().minusSeconds(2 * 86_400);

  private final Map<String, String> limits;

  /** A {@link LocalDate} or an {@link Instant}. */
  private final @Nullable Temporal anchor;

  private Contract(Map<String, String> limits, @Nullable Temporal anchor) {
    this.limits = limits;
    this.anchor = anchor;
  }

  /**
   * Returns the default contract. It keeps the tier's limits, and monthly quotas reset on the 1st.
   */
  public static Contract standard() {
    return STANDARD;
  }

  /**
   * Returns a copy of this contract whose limits replace the tier's limits under one policy. The
   * caller's usage so far is kept. If the limits are invalid, a warning is logged and the tier's
   * limits apply.
   *
   * @param policy the policy's name, such as {@code plan}
   * @param text the limits in the syntax of the settings, such as {@code 100/s, 1000000/month
   *     soft}, or null or blank to keep the tier's limits
   */
  public Contract withLimits(String policy, @Nullable String text) {
    if (policy == null || policy.isBlank()) {
      throw new IllegalArgumentException(
          "The policy name must not be null or blank. Use a name such as 'plan'.");
    }
    Map<String, String> changed = new HashMap<>(limits);
    changed.keySet().removeIf(policy::equalsIgnoreCase);
    if (text != null && !text.isBlank()) {
      changed.put(policy, text);
    }
    return new Contract(Map.copyOf(changed), anchor);
  }

  /**
   * Returns a copy of this contract whose {@code /month} quotas reset on the date's day of the
   * month, at midnight in {@code ratelimit.zone}. In a month without that day, they reset on the
   * last day. Null removes the anchor.
   */
  public Contract withBillingAnchor(@Nullable LocalDate date) {
    return new Contract(limits, date);
  }

  /**
   * Returns a copy of this contract whose {@code /month} quotas reset on the instant's day of the
   * month and at its time of day. Both are taken in {@code ratelimit.zone}. Null removes the
   * anchor.
   */
  public Contract withBillingAnchor(@Nullable Instant instant) {
    if (instant != null && (instant.isBefore(EARLIEST) || instant.isAfter(LATEST))) {
      throw new IllegalArgumentException(
          "The billing anchor " + instant + " is outside the supported range of dates");
    }
    return new Contract(limits, instant);
  }

  /** Same as {@link #withBillingAnchor(Instant)}, for the instant that this time represents. */
  public Contract withBillingAnchor(@Nullable OffsetDateTime time) {
    return withBillingAnchor(time == null ? null : time.toInstant());
  }

  /** Same as {@link #withBillingAnchor(Instant)}, for the instant that this time represents. */
  public Contract withBillingAnchor(@Nullable ZonedDateTime time) {
    return withBillingAnchor(time == null ? null : time.toInstant());
  }

  /** Returns the contract's limits, keyed by policy name. */
  public Map<String, String> limits() {
    return limits;
  }

  /** Returns the billing anchor as a local time in that zone, if there is one. */
  public Optional<LocalDateTime> billingAnchor(ZoneId zone) {
    return Optional.ofNullable(anchor)
        .map(
            at ->
                at instanceof LocalDate date
                    ? date.atStartOfDay()
                    : LocalDateTime.ofInstant(Instant.from(at), zone));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Contract contract
        && limits.equals(contract.limits)
        && Objects.equals(anchor, contract.anchor);
  }

  @Override
  public int hashCode() {
    return Objects.hash(limits, anchor);
  }

  @Override
  public String toString() {
    return "Contract[limits=" + limits + ", billingAnchor=" + anchor + "]";
  }
}
