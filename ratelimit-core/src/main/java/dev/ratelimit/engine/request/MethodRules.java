package dev.ratelimit.engine.request;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.policy.Policy;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one annotated method charges. */
public interface MethodRules {

  /** Finds the rules of a bean's method. */
  @FunctionalInterface
  interface Finder {
    /** Returns the same object each time, or null if the method is not annotated. */
    @Nullable MethodRules find(Method method, Class<?> beanType);
  }

  /** Returns the charges that do not depend on the arguments, and so can be paid in advance. */
  List<MethodCharge> fixed(RequestContext requestContext);

  /** Returns every policy that a call may charge. */
  List<Policy> policies();

  /** Returns how a call is decided, which includes how long it may wait. */
  default AcquireOptions options() {
    return AcquireOptions.HOLD;
  }
}
