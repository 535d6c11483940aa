package dev.ratelimit.benchmarks;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.BiPredicate;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.Assert;

/** This project's limiter as an application has it: auto-configured, with meters on. */
final class Starter {

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {}

  private Starter() {}

  static SpringApplicationBuilder application(RedisServer redis, String... properties) {
    return new SpringApplicationBuilder(Application.class)
        .bannerMode(Banner.Mode.OFF)
        .properties(
            "spring.application.name=invoices",
            "spring.data.redis.host=" + RedisServer.HOST,
            "spring.data.redis.port=" + redis.port(),
            "server.address=127.0.0.1",
            "server.port=0",
            // The fallback must not flatter a run on a crowded machine.
            "ratelimit.redis.timeout=10s")
        .properties(properties);
  }

  static Contender contender(
      String name, RedisServer redis, Workload workload, String... properties) {
    return contender(
        name,
        redis,
        workload,
        (limiter, key) -> limiter.tryAcquire("plan", key).allowed(),
        properties);
  }

  static Contender contender(
      String name,
      RedisServer redis,
      Workload workload,
      BiPredicate<RateLimiter, String> call,
      String... properties) {
    ConfigurableApplicationContext context =
        application(redis, "ratelimit.tiers.free=" + workload.perDay() + "/day")
            .properties(properties)
            .web(WebApplicationType.NONE)
            .run();
    RateLimiter limiter = context.getBean(RateLimiter.class);
    List<String> keys = workload.keyNames();
    return new Contender(name, key -> call.test(limiter, keys.get(key)), () -> finish(context));
  }

  static void finish(ConfigurableApplicationContext context) {
    try (context) {
      MeterRegistry meters = context.getBean(MeterRegistry.class);
      Assert.state(
          meters.get("ratelimit.store.latency").timer().count() > 0, "Redis decided nothing");
      Assert.state(
          meters.find("ratelimit.decisions").tag("source", "fallback").meters().isEmpty(),
          "The fallback decided");
    }
  }
}
