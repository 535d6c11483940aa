package dev.ratelimit.server;

import static dev.ratelimit.server.Descriptors.call;
import static dev.ratelimit.server.Descriptors.descriptor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse.Code;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

class SharedCountsTest {

  @EnableAutoConfiguration
  static class Application {}

  @Test
  void twoServersAndASpringApplicationShareOneExactAllowance() {
    RedisServer redis = RedisServer.shared();
    String prefix = "ratelimit.redis.key-prefix=" + RedisServer.freshPrefix();
    String limit = "ratelimit.tiers.pro=100/d";
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try (TestServer one = TestServer.on(redis, prefix, limit);
        TestServer two = TestServer.on(redis, prefix, limit);
        ConfigurableApplicationContext application =
            SpringApplication.run(
                Application.class,
                "--spring.main.web-application-type=none",
                "--spring.grpc.server.enabled=false",
                "--spring.data.redis.host=" + RedisServer.HOST,
                "--spring.data.redis.port=" + redis.port(),
                "--ratelimit.redis.timeout=30s",
                "--ratelimit.server.max-wait=1s",
                "--" + prefix,
                "--" + limit)) {
      var envoy = two.envoy();
      List<BooleanSupplier> ways =
          List.of(
              () ->
                  one.http().get("/forward-auth/api/a", "X-API-Key", "acme-key").statusCode()
                      == 200,
              () ->
                  two.http()
                          .get(
                              "/auth-request", "X-Forwarded-Uri", "/api/a", "X-API-Key", "acme-key")
                          .statusCode()
                      == 200,
              () ->
                  one.http()
                          .acquire("{\"policy\":\"plan\",\"caller\":\"acme\",\"tier\":\"pro\"}")
                          .statusCode()
                      == 200,
              () ->
                  envoy
                          .shouldRateLimit(
                              call(descriptor("policy", "plan", "caller", "acme", "tier", "pro")))
                          .getOverallCode()
                      == Code.OK,
              () ->
                  application
                      .getBean(RateLimiter.class)
                      .tryAcquire("plan", new Caller("acme", "pro"))
                      .allowed());

      List<CompletableFuture<Boolean>> answers =
          IntStream.range(0, 200)
              .mapToObj(
                  i ->
                      CompletableFuture.supplyAsync(
                          ways.get(i % ways.size())::getAsBoolean, threads))
              .toList();

      assertThat(answers.stream().filter(CompletableFuture::join).count()).isEqualTo(100);
    } finally {
      threads.shutdownNow();
    }
  }
}
