package dev.ratelimit.aop;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimited;
import dev.ratelimit.engine.request.MethodCharge;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.AccessList;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** One {@link RateLimited} annotation, ready to be applied. */
record Rule(
    Policy policy,
    AccessList listed,
    Function<Caller, Terms> terms,
    @Nullable ArgumentExpression key,
    long cost,
    @Nullable ArgumentExpression costExpression,
    Duration maxWait) {

  private static final ClassValue<Boolean> OVERRIDES_TO_STRING =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return type.isArray()
              || ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
      };

  boolean isFixed() {
    return key == null && costExpression == null && maxWait.isZero();
  }

  boolean countsTheCaller() {
    return key == null && !policy.behavior().key().equals(KeyPart.GLOBAL);
  }

  /** Returns null if the request, or the caller that the key names, is exempt. */
  @Nullable MethodCharge charge(RequestContext requestContext, @Nullable Object[] arguments) {
    boolean statesCost = costExpression != null || cost != RateLimited.DEFAULT_COST;
    long price =
        costExpression != null
            ? wholeCost(costExpression.evaluate(arguments))
            : statesCost ? cost : 1;
    Object value = key == null ? null : ObjectUtils.unwrapOptional(key.evaluate(arguments));
    Access access =
        requestContext
            .access()
            .and(value instanceof Caller named ? listed.accessOf(named) : Access.ORDINARY);
    if (access == Access.EXEMPT) {
      return null;
    } else if (access == Access.BLOCKED) {
      return new MethodCharge(
          listed.refusal(value instanceof Caller named ? named.tier() : requestContext.tier()),
          false,
          false);
    }
    Charge charge =
        value instanceof Caller caller
            ? policy.charge(
                new LimitKey(LimitKey.Kind.CALLER, caller.id()), terms.apply(caller), price)
            : policy.charge(limitKey(value, requestContext), requestContext.terms(), price);
    return new MethodCharge(charge, statesCost, policy.isPlan() && key == null);
  }

  private LimitKey limitKey(@Nullable Object value, RequestContext requestContext) {
    if (value != null && !OVERRIDES_TO_STRING.get(value.getClass())) {
      throw new IllegalStateException(
          "The key '%s' evaluated to a %s, which has no toString(), so every call would get its own count. Use one of its properties as the key."
              .formatted(key, value.getClass().getName()));
    }
    String text = value == null ? "" : ObjectUtils.nullSafeToString(value);
    return text.isBlank()
        ? requestContext.limitKey(policy)
        : new LimitKey(LimitKey.Kind.VALUE, text);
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
