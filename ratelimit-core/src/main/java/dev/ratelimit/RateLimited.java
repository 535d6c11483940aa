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
 * @RateLimited(cost = 10)                         // the request costs the plan 10 in total
 * @RateLimited("10/min")                          // its own limit, per caller
 * @RateLimited(value = "3/hour", key = "#id")     // its own limit, per argument
 * @RateLimited(policy = "reports", costExpression = "#ids.size()")
 * }</pre>
 *
 * <p>If a method has several of these annotations, either all of them are charged or none is. On a
 * class or an interface, the annotation applies to each method that has none of its own. As with
 * {@code @Transactional}, a call from within the same object is not intercepted.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Repeatable(RateLimited.List.class)
public @interface RateLimited {

  /**
   * The default of {@link #cost()}. A call then costs 1. It costs nothing extra if the web request
   * as a whole has already paid the same policy, either as its plan or because its path matches.
   */
  long DEFAULT_COST = Long.MIN_VALUE;

  /**
   * This method's own limits, such as {@code "10/min, 100/day"}. Property placeholders are
   * resolved.
   */
  String value() default "";

  /** The algorithm of this method's own limits, such as {@code "sliding-window-log"}. */
  String algorithm() default "";

  /**
   * The name of a policy to charge, as an alternative to {@link #value()}. If neither is set, the
   * built-in policy {@code plan} is charged.
   */
  String policy() default "";

  /**
   * A SpEL expression over the method's arguments that gives the key to count by, as text or as a
   * {@link Caller}. By default, a call in a web request uses the policy's key, and all calls
   * outside of a request share one key.
   */
  String key() default "";

  /** The cost of one call. */
  long cost() default DEFAULT_COST;

  /**
   * A SpEL expression over the method's arguments that gives the cost. A fraction is rounded up.
   */
  String costExpression() default "";

  /**
   * How long a call may wait for enough allowance before it is refused, such as {@code "30s"}.
   * Property placeholders are resolved. If a method has several annotations, the longest wait
   * applies to all of them.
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
