package dev.ratelimit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits calls of a Spring bean's method. A refused call does not run; it throws {@link
 * RateLimitExceededException}, which a web request answers with 429.
 *
 * <pre>{@code
 * @RateLimited(cost = 10)                         // this request costs the caller's plan 10 in all
 * @RateLimited("10/min")                          // its own limit, per caller
 * @RateLimited(value = "3/hour", key = "#id")     // its own limit, per argument
 * @RateLimited(policy = "reports", costExpression = "#ids.size()")
 * }</pre>
 *
 * <p>Several on one method are charged all or none. On a class or an interface it stands for the
 * same annotation on each method that has none of its own. As with {@code @Transactional}, a call
 * from within the same object is not seen.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Repeatable(RateLimited.List.class)
public @interface RateLimited {

  /** The default {@link #cost()}: 1, or what the request has paid the same policy already. */
  long DEFAULT_COST = Long.MIN_VALUE;

  /** This method's own limits, such as {@code "10/min, 100/day"}; may be a placeholder. */
  String value() default "";

  /** The algorithm of this method's own limits, such as {@code "sliding-window-log"}. */
  String algorithm() default "";

  /** The policy to charge instead of own limits. With neither, the caller's plan is charged. */
  String policy() default "";

  /**
   * SpEL over the arguments that gives the text to count by, or a {@link Caller}. Without it the
   * policy's key is used in a web request, and one shared key outside.
   */
  String key() default "";

  /** What a call costs. */
  long cost() default DEFAULT_COST;

  /** SpEL over the arguments that gives the cost. A fraction is rounded up. */
  String costExpression() default "";

  /**
   * How long a call waits for its cost to fit before it is refused, such as {@code "30s"}; may be a
   * placeholder. If a method has several annotations, the longest applies to all.
   */
  String maxWait() default "";

  /** Holds repeated annotations. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target({ElementType.METHOD, ElementType.TYPE})
  @interface List {
    RateLimited[] value();
  }
}
