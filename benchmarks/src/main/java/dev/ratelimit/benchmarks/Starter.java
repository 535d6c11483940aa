package dev.ratelimit.benchmarks;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.Assert;

/** This project's limiter as an application has it: auto-configured, with meters on. */
final class Starter {
  static final String NAME = "this starter";

  private static final AtomicInteger CONTENDERS = new AtomicInteger();

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {}

  private Starter() {}

  static SpringApplicationBuilder application(int redisPort, String... properties) {
    String gateway =
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> name.startsWith("org.springframework.cloud."))
            .collect(Collectors.joining(","));
    return new SpringApplicationBuilder(Application.class)
        .bannerMode(Banner.Mode.OFF)
        .properties(
            "spring.autoconfigure.exclude=" + gateway,
            "spring.application.name=invoice" + (char) ('a' + CONTENDERS.getAndIncrement() % 26),
            "spring.data.redis.host=" + RedisServer.HOST,
            "spring.data.redis.port=" + redisPort,
            "server.address=127.0.0.1",
            "server.port=0",
            // The fallback must not flatter a run on a crowded machine.
            "ratelimit.redis.timeout=10s")
        .properties(properties);
  }

  static Contender contender(String name, int redisPort, Workload workload, String... properties) {
    return contender(
        name,
        redisPort,
        workload,
        (limiter, key) -> limiter.tryAcquire("plan", key).allowed(),
        properties);
  }

  static Contender contender(
      String name,
      int redisPort,
      Workload workload,
      BiPredicate<RateLimiter, String> call,
      String... properties) {
    ConfigurableApplicationContext context =
        application(redisPort, "ratelimit.tiers.free=" + workload.perDay() + "/day")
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
          meters.get("ratelimit.decisions").counters().stream().mapToDouble(Counter::count).sum()
              > 0,
          "The limiter decided nothing");
      Assert.state(
          meters.find("ratelimit.decisions").tag("source", "fallback").counters().stream()
              .allMatch(counter -> counter.count() == 0),
          "The fallback decided");
    }
  }
}
