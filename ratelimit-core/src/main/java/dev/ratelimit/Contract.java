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
 * What one caller has agreed beyond their tier: limits of their own, and a billing date. Immutable.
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
   * Returns the contract that changes nothing: the tier's limits, and months that begin on the 1st.
   */
  public static Contract standard() {
    return STANDARD;
  }

  /**
   * Returns this contract with limits that replace the tier's under one policy. What was used stays
   * used. If the limits are not valid, that is logged and the tier's apply.
   *
   * @param policy the policy's name, such as {@code plan}
   * @param text as in the settings, such as {@code 100/s, 1000000/month soft}; null or blank for
   *     the tier's limits
   */
  public Contract withLimits(String policy, @Nullable String text) {
    if (policy == null || policy.isBlank()) {
      throw new IllegalArgumentException("A contract's limits need a policy's name, such as plan");
    }
    Map<String, String> changed = new HashMap<>(limits);
    changed.keySet().removeIf(policy::equalsIgnoreCase);
    if (text != null && !text.isBlank()) {
      changed.put(policy, text);
    }
    return new Contract(Map.copyOf(changed), anchor);
  }

  /**
   * Returns this contract with {@code /month} quotas that reset on this day of each month, at
   * midnight in {@code ratelimit.zone}. A shorter month has its last day instead. Null means none.
   */
  public Contract withBillingAnchor(@Nullable LocalDate date) {
    return new Contract(limits, date);
  }

  /**
   * Returns this contract with {@code /month} quotas that reset each month on the day and at the
   * time that this instant has in {@code ratelimit.zone}. Null means none.
   */
  public Contract withBillingAnchor(@Nullable Instant instant) {
    if (instant != null && (instant.isBefore(EARLIEST) || instant.isAfter(LATEST))) {
      throw new IllegalArgumentException("The billing anchor " + instant + " has no date");
    }
    return new Contract(limits, instant);
  }

  /** As {@link #withBillingAnchor(Instant)}. */
  public Contract withBillingAnchor(@Nullable OffsetDateTime time) {
    return withBillingAnchor(time == null ? null : time.toInstant());
  }

  /** As {@link #withBillingAnchor(Instant)}. */
  public Contract withBillingAnchor(@Nullable ZonedDateTime time) {
    return withBillingAnchor(time == null ? null : time.toInstant());
  }

  /** Returns the limits, by the policy's name. */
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
