package dev.ratelimit.benchmarks;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.RedisServer;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Requests through Tomcat, sent by {@code wrk} with 10,000 API keys over 64 connections. */
final class HttpBenchmark {

  private static final Workload WORKLOAD = Workload.MANY_KEYS;

  private static final Duration LEASE_LEAD_IN = Duration.ofSeconds(4);

  @RestController
  static class Api {
    @GetMapping({"/none", "/bucket4j", "/filter", "/leased"})
    String plain() {
      return "ok";
    }

    @GetMapping({"/aspect", "/both"})
    @RateLimited("1000000/day")
    String annotated() {
      return "ok";
    }

    @GetMapping("/spel")
    @RateLimited(value = "1000000/day", key = "#key")
    String keyed(@RequestHeader("X-API-Key") String key) {
      return "ok";
    }
  }

  private HttpBenchmark() {}

  static void run(RedisServer redis) throws Exception {
    Wrk wrk = new Wrk();
    Contender bucket4j = Bucket4jPeer.PLAIN.contender(redis.port(), WORKLOAD);
    ConfigurableApplicationContext limited = limited(redis, 10_000, 20);
    ConfigurableApplicationContext fewKeys = limited(redis, 1_000, 20);
    ConfigurableApplicationContext manyPolicies = limited(redis, 10_000, 200);
    try (wrk;
        ConfigurableApplicationContext bare =
            application(redis)
                .properties("ratelimit.enabled=false")
                .initializers(
                    context ->
                        context
                            .getBeanFactory()
                            .registerSingleton("bucket4j", leanFilter(bucket4j)))
                .run()) {
      List<Endpoint> endpoints =
          List.of(
              new Endpoint("no limiter", bare, "/none"),
              new Endpoint("this starter, filter", limited, "/filter"),
              new Endpoint("this starter, filter, leased", limited, "/leased"),
              new Endpoint("this starter, annotation", limited, "/aspect"),
              new Endpoint("this starter, annotation with a SpEL key", limited, "/spel"),
              new Endpoint("this starter, filter and annotation", limited, "/both"),
              new Endpoint("this starter, filter, 1,000 API keys", fewKeys, "/filter"),
              new Endpoint("this starter, filter, 200 policies", manyPolicies, "/filter"),
              new Endpoint("Bucket4j in a lean filter", bare, "/bucket4j"));
      // Tomcat and MVC take far longer to be compiled than a limiter alone.
      for (Endpoint endpoint : endpoints) {
        wrk.run(endpoint, Duration.ofSeconds(8));
      }
      Map<Endpoint, List<Double>> results =
          Rounds.run(
              endpoints,
              (endpoint, length) -> {
                if (endpoint.path().equals("/leased")) {
                  // Leases have lapsed while the others had their turns.
                  wrk.run(endpoint, LEASE_LEAD_IN);
                }
                return wrk.run(endpoint, length);
              },
              speed -> speed);
      Report.table("HTTP", "Limiter", "Requests a second");
      results.forEach(
          (endpoint, speeds) -> {
            Report.row(endpoint.name(), Rounds.speeds(speeds, speed -> speed));
            Chart.add("HTTP", endpoint.name(), Rounds.median(speeds));
          });
    } finally {
      Stream.of(limited, fewKeys, manyPolicies).forEach(Starter::finish);
      bucket4j.finish().run();
    }
  }

  private static ConfigurableApplicationContext limited(
      RedisServer redis, int apiKeys, int policies) {
    List<String> properties =
        new ArrayList<>(
            List.of(
                "benchmark.api-keys=" + apiKeys,
                "ratelimit.tiers.free=1000000/day",
                "ratelimit.policies.plan.paths=/filter,/both",
                "ratelimit.policies.leased.paths=/leased",
                "ratelimit.policies.leased.limits=1000000/day",
                "ratelimit.policies.leased.consistency=leased"));
    for (int i = 2; i < policies; i++) {
      properties.add("ratelimit.policies.p" + i + ".paths=/api/p" + i + "/**");
      properties.add("ratelimit.policies.p" + i + ".limits=100/min");
    }
    WORKLOAD
        .keyNames()
        .subList(0, apiKeys)
        .forEach(key -> properties.add("ratelimit.api-keys." + key + ".key=" + key));
    return application(redis).properties(properties.toArray(String[]::new)).run();
  }

  private static SpringApplicationBuilder application(RedisServer redis) {
    return Starter.application(redis.port(), "server.tomcat.max-keep-alive-requests=-1")
        .sources(Api.class);
  }

  /**
   * It takes the key's number for its bucket, and sends no headers: less than any real one does.
   */
  private static FilterRegistrationBean<Filter> leanFilter(Contender bucket4j) {
    FilterRegistrationBean<Filter> registration =
        new FilterRegistrationBean<>(
            (request, response, chain) -> {
              String key = ((HttpServletRequest) request).getHeader("X-API-Key");
              if (bucket4j.tryAcquire().test(Integer.parseInt(key.substring("key-".length())))) {
                chain.doFilter(request, response);
              } else {
                ((HttpServletResponse) response).setStatus(429);
              }
            });
    registration.addUrlPatterns("/bucket4j");
    return registration;
  }
}
