package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.RedisServer;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Requests through Tomcat, sent by {@code wrk} with 10,000 API keys over 64 connections. */
final class HttpBenchmark {

  private static final Workload WORKLOAD = new Workload("HTTP", 10_000, 64, 1_000_000, false);
  private static final Pattern SPEED = Pattern.compile("Requests/sec:\\s+([\\d.]+)");

  @RestController
  static class Api {
    @GetMapping({"/none", "/bucket4j", "/filter"})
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

  private record Endpoint(String name, ConfigurableApplicationContext application, String path) {}

  private HttpBenchmark() {}

  static void run(RedisServer redis) throws Exception {
    Path script = Files.createTempFile("rotate-keys", ".lua");
    Files.write(script, new ClassPathResource("rotate-keys.lua").getContentAsByteArray());
    Contender bucket4j = Bucket4jPeer.contender(redis, WORKLOAD, false);
    ConfigurableApplicationContext limited =
        application(redis)
            .properties(
                "ratelimit.tiers.free=1000000/day", "ratelimit.policies.plan.paths=/filter,/both")
            .properties(
                WORKLOAD.keyNames().stream()
                    .map(key -> "ratelimit.api-keys." + key + ".key=" + key)
                    .toArray(String[]::new))
            .run();
    try (ConfigurableApplicationContext bare =
        application(redis)
            .properties("ratelimit.enabled=false")
            .initializers(
                context ->
                    context.getBeanFactory().registerSingleton("bucket4j", leanFilter(bucket4j)))
            .run()) {
      List<Endpoint> endpoints =
          List.of(
              new Endpoint("no limiter", bare, "/none"),
              new Endpoint("this starter, filter", limited, "/filter"),
              new Endpoint("this starter, annotation", limited, "/aspect"),
              new Endpoint("this starter, annotation with a SpEL key", limited, "/spel"),
              new Endpoint("this starter, filter and annotation", limited, "/both"),
              new Endpoint("Bucket4j in a lean filter", bare, "/bucket4j"));
      // Tomcat and MVC take far longer to be compiled than a limiter alone.
      for (Endpoint endpoint : endpoints) {
        wrk(endpoint, Duration.ofSeconds(10), script);
      }
      Map<Endpoint, List<Double>> results =
          Rounds.run(
              endpoints, (endpoint, length) -> wrk(endpoint, length, script), speed -> speed);
      Report.table("HTTP", "Limiter", "Requests a second");
      results.forEach(
          (endpoint, speeds) -> Report.row(endpoint.name(), Rounds.speeds(speeds, speed -> speed)));
    } finally {
      Starter.finish(limited);
      bucket4j.finish().run();
      Files.delete(script);
    }
  }

  private static SpringApplicationBuilder application(RedisServer redis) {
    return Starter.application(redis, "server.tomcat.max-keep-alive-requests=-1")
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

  private static double wrk(Endpoint endpoint, Duration length, Path script) throws IOException {
    String port = endpoint.application().getEnvironment().getProperty("local.server.port");
    Process wrk =
        new ProcessBuilder(
                "wrk",
                "-t1",
                "-c64",
                "-d" + length.toSeconds(),
                "-s",
                script.toString(),
                "http://127.0.0.1:" + port + endpoint.path())
            .redirectErrorStream(true)
            .start();
    String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
    Matcher speed = SPEED.matcher(output);
    Assert.state(speed.find() && !output.contains("Non-2xx"), output);
    return Double.parseDouble(speed.group(1));
  }
}
