package dev.ratelimit.aop;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimited;
import dev.ratelimit.engine.Charge;
import dev.ratelimit.engine.Demand;
import dev.ratelimit.engine.ListedCallers;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Requester;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.store.Subject;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** One {@link RateLimited} annotation, ready to be applied. */
record Rule(
    Policy policy,
    ListedCallers listed,
    @Nullable ArgumentExpression key,
    long cost,
    @Nullable ArgumentExpression costExpression) {

  private static final ClassValue<Boolean> HAS_OWN_TEXT =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return type.isArray()
              || ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
      };

  boolean needsArguments() {
    return key != null || costExpression != null;
  }

  /** Returns null if the requester, or the caller that the key names, is exempt. */
  @Nullable Demand demand(Requester requester, @Nullable Object[] arguments) {
    boolean priced = costExpression != null || cost != RateLimited.DEFAULT_COST;
    long price =
        costExpression != null ? wholeCost(costExpression.evaluate(arguments)) : priced ? cost : 1;
    Object value = key == null ? null : ObjectUtils.unwrapOptional(key.evaluate(arguments));
    Standing standing =
        requester
            .standing()
            .and(value instanceof Caller named ? listed.standingOf(named) : Standing.ORDINARY);
    if (standing == Standing.EXEMPT) {
      return null;
    } else if (standing == Standing.BLOCKED) {
      return new Demand(
          listed.refusal(value instanceof Caller named ? named.tier() : requester.tier()),
          false,
          false);
    }
    Charge charge =
        value instanceof Caller caller
            ? policy.charge(caller, price)
            : policy.charge(subject(value, requester), requester.tier(), price);
    return new Demand(charge, priced, policy.isPlan() && key == null);
  }

  private Subject subject(@Nullable Object value, Requester requester) {
    if (value != null && !HAS_OWN_TEXT.get(value.getClass())) {
      throw new IllegalStateException(
          "The key '%s' gave a %s, which has no toString(), so each call would count apart. Name one of its properties."
              .formatted(key, value.getClass().getName()));
    }
    String text = value == null ? "" : ObjectUtils.nullSafeToString(value);
    return text.isBlank() ? requester.subject(policy) : new Subject(Subject.Kind.VALUE, text);
  }

  private long wholeCost(@Nullable Object value) {
    if (!(value instanceof Number number) || !(number.doubleValue() >= 0)) {
      throw new IllegalArgumentException(
          "The costExpression '%s' must give a number that is not negative, but gave %s"
              .formatted(
                  costExpression,
                  value instanceof Number || value == null ? value : value.getClass()));
    }
    return (long) Math.ceil(number.doubleValue());
  }
}
