package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.RedisServer;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.distributed.BucketProxy;
import io.lettuce.core.RedisClient;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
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
    @GetMapping({"/none", "/headers", "/bucket4j", "/filter", "/leased", "/cold"})
    String plain() {
      return "ok";
    }
  }

  /** Apart from the other, so that the rows without an annotation do not pay for its proxy. */
  @RestController
  static class AnnotatedApi {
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
    RedisClient client = Bucket4jPeer.client(redis.port());
    List<BucketProxy> buckets = Bucket4jPeer.PLAIN.buckets(client, WORKLOAD);
    ConfigurableApplicationContext memory = limited(redis, 20, "ratelimit.store=memory");
    ConfigurableApplicationContext limited = limited(redis, 20);
    ConfigurableApplicationContext manyPolicies = limited(redis, 200);
    try (wrk;
        ConfigurableApplicationContext bare =
            application(redis)
                .properties("ratelimit.enabled=false")
                .initializers(
                    context -> {
                      context
                          .getBeanFactory()
                          .registerSingleton(
                              "headers",
                              leanFilter(
                                  "/headers",
                                  key ->
                                      ConsumptionProbe.consumed(
                                          WORKLOAD.perDay() - 1, 86_400_000)));
                      context
                          .getBeanFactory()
                          .registerSingleton(
                              "bucket4j",
                              leanFilter(
                                  "/bucket4j",
                                  key -> buckets.get(key).tryConsumeAndReturnRemaining(1)));
                    })
                .run()) {
      List<Endpoint> endpoints =
          List.of(
              new Endpoint("no limiter", bare, "/none"),
              new Endpoint("a filter that only sets the headers", bare, "/headers"),
              new Endpoint("this starter, filter", limited, "/filter"),
              new Endpoint("this starter, filter, memory store", memory, "/filter"),
              new Endpoint("this starter, filter, leased, cold", limited, "/cold"),
              new Endpoint("this starter, filter, leased", limited, "/leased"),
              new Endpoint("this starter, annotation", limited, "/aspect"),
              new Endpoint("this starter, annotation with a SpEL key", limited, "/spel"),
              new Endpoint("this starter, filter and annotation", limited, "/both"),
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
                return wrk.run(endpoint, endpoint.path().equals("/cold") ? LEASE_LEAD_IN : length);
              },
              speed -> speed);
      double headersMicros = Rounds.cpuMicros(requireNonNull(results.get(endpoints.get(1))));
      Report.table("HTTP", "Limiter", "Requests a second", "Added CPU µs");
      results.forEach(
          (endpoint, speeds) -> {
            Report.row(
                endpoint.name(),
                Rounds.speeds(speeds, speed -> speed),
                Rounds.cpuMicros(speeds) - headersMicros);
            Chart.add("HTTP", endpoint.name(), Rounds.median(speeds));
          });
    } finally {
      Stream.of(limited, memory, manyPolicies).forEach(Starter::finish);
      client.shutdown();
    }
  }

  private static ConfigurableApplicationContext limited(
      RedisServer redis, int policies, String... more) {
    List<String> properties =
        new ArrayList<>(
            List.of(
                "ratelimit.tiers.free=1000000/day",
                "ratelimit.policies.plan.paths=/filter,/both",
                "ratelimit.policies.leased.paths=/leased,/cold",
                "ratelimit.policies.leased.limits=1000000/day",
                "ratelimit.policies.leased.consistency=leased"));
    for (int i = 2; i < policies; i++) {
      properties.add("ratelimit.policies.p" + i + ".paths=/api/p" + i + "/**");
      properties.add("ratelimit.policies.p" + i + ".limits=100/min");
    }
    WORKLOAD.keyNames().forEach(key -> properties.add("ratelimit.api-keys." + key + ".key=" + key));

    return application(redis).properties(more).properties(properties.toArray(String[]::new)).run();
  }

  private static SpringApplicationBuilder application(RedisServer redis) {
    return Starter.application(redis.port(), "server.tomcat.max-keep-alive-requests=-1")
        .sources(Api.class, AnnotatedApi.class);
  }

  /** It takes the key's number for its bucket, and sends the starter's three headers. */
  private static FilterRegistrationBean<Filter> leanFilter(
      String path, IntFunction<ConsumptionProbe> consume) {
    String limit = Long.toString(WORKLOAD.perDay());
    FilterRegistrationBean<Filter> registration =
        new FilterRegistrationBean<>(
            (request, servletResponse, chain) -> {
              String key = ((HttpServletRequest) request).getHeader("X-API-Key");
              ConsumptionProbe probe =
                  consume.apply(Integer.parseInt(key.substring("key-".length())));
              HttpServletResponse response = (HttpServletResponse) servletResponse;
              response.setHeader("X-RateLimit-Limit", limit);
              response.setHeader(
                  "X-RateLimit-Remaining", Long.toString(probe.getRemainingTokens()));
              response.setHeader(
                  "X-RateLimit-Reset",
                  Long.toString(Math.floorDiv(probe.getNanosToWaitForReset(), 1_000_000_000) + 1));
              if (probe.isConsumed()) {
                chain.doFilter(request, response);
              } else {
                response.setStatus(429);
              }
            });
    registration.setName(path);
    registration.addUrlPatterns(path);
    return registration;
  }
}
