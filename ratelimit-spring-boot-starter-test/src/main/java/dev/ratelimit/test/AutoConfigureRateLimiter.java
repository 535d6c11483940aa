package dev.ratelimit.test;

import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;

/**
 * Turns the limiter on in a {@code @SpringBootTest} or a slice such as {@code @WebMvcTest}, with
 * the memory store and a {@link RateLimitClock} bean. Each test starts with no counts, and with the
 * clock at {@link RateLimitClock#START}.
 *
 * <p>Tests that share an application context share its counts, so they must not run in parallel.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ImportAutoConfiguration(RateLimitAutoConfiguration.class)
@Import(ClockConfiguration.class)
@TestPropertySource(properties = {"ratelimit.enabled=true", "ratelimit.store=memory"})
public @interface AutoConfigureRateLimiter {}
