package dev.ratelimit.test;

import dev.ratelimit.lookup.CachedResolver;
import dev.ratelimit.runtime.Engine;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.TestExecutionListener;

/** Starts each test afresh. Spring calls it, so it does not matter which JUnit runs the test. */
final class CleanCounts implements TestExecutionListener {

  @Override
  public void beforeTestMethod(TestContext test) {
    if (TestContextAnnotationUtils.hasAnnotation(
        test.getTestClass(), AutoConfigureRateLimiter.class)) {
      ApplicationContext context = test.getApplicationContext();
      context.getBean(RateLimitClock.class).reset();
      context.getBeanProvider(Engine.class).ifAvailable(Engine::clear);
      context.getBeanProvider(CachedResolver.class).forEach(CachedResolver::forget);
    }
  }
}
