package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.ClientRequest;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A refusal looks the same from the filter and from an annotation, whoever writes its body. */
@Stack.Both
class RefusalBodyTest {

  private static final String SETTINGS = "ratelimit.policies.p: { paths: /filter, limits: 1/day }";

  @RestController
  static class Api {
    @GetMapping("/filter")
    String filtered() {
      return "ok";
    }

    @GetMapping("/annotation")
    @RateLimited(policy = "p")
    String annotated() {
      return "ok";
    }

    @GetMapping("/primitive")
    @RateLimited(policy = "p", costExpression = "1")
    int primitive() {
      return 1;
    }

    @GetMapping("/mono")
    @RateLimited(policy = "p")
    Mono<String> mono() {
      return Mono.just("ok");
    }

    @GetMapping("/flux")
    @RateLimited(policy = "p")
    Flux<String> flux() {
      return Flux.just("ok");
    }

    @GetMapping("/future")
    @RateLimited(policy = "p")
    CompletableFuture<String> future() {
      return CompletableFuture.completedFuture("ok");
    }

    @ExceptionHandler
    ResponseEntity<String> ownCatchAll(Exception any) {
      return ResponseEntity.internalServerError().body("oops");
    }
  }

  @RestControllerAdvice
  @Order(0)
  static class CatchAll {
    @ExceptionHandler(Exception.class)
    ResponseEntity<String> any() {
      return ResponseEntity.internalServerError().body("oops");
    }
  }

  @RestControllerAdvice
  @Order(1)
  static class OwnHandler {
    @ExceptionHandler
    ResponseEntity<Map<String, String>> refused(RateLimitExceededException e) {
      return ResponseEntity.status(429)
          .header("Retry-After", "86400")
          .body(Map.of("slow", e.decision().policy()));
    }
  }

  static class OwnBody implements RejectionHandler {
    @Override
    public Body body(Decision decision, ClientRequest request) {
      return new Body("text/plain", "später: " + decision.policy());
    }
  }

  static class FaultyBody implements RejectionHandler {
    @Override
    public Body body(Decision decision, ClientRequest request) {
      return switch (request.path()) {
        case "/null" -> null;
        case "/no-text" -> new Body("text/plain", null);
        case "/no-type" -> new Body("json", "{}");
        case "/any-type" -> new Body("*/*", "{}");
        case "/error" -> throw new NoClassDefFoundError("Templates");
        default -> throw new IllegalStateException("no template");
      };
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aFaultyHandlerLeavesTheDefaultBodyAndOneWarning(CapturedOutput output) {
    try (App app =
        App.start(
            "ratelimit.tiers.free: 1/day",
            App.FrozenTime.class,
            App.Anything.class,
            FaultyBody.class)) {
      app.send("/");
      for (String path :
          List.of("/throws", "/error", "/null", "/no-text", "/no-type", "/any-type")) {
        App.Reply refused = app.send(path);

        assertThat(refused.status()).as(path).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("86400");
        assertThat(refused.body()).contains("violated-policies");
      }
      assertThat(output).containsOnlyOnce("The RejectionHandler failed").contains("no template");
    }
  }

  static Stream<Arguments> bodies() {
    return Stream.of(
        Arguments.of(CatchAll.class, "\"violated-policies\":[\"p\"]"),
        Arguments.of(OwnHandler.class, "{\"slow\":\"p\"}"),
        Arguments.of(OwnBody.class, "später: p"));
  }

  @ParameterizedTest
  @MethodSource("bodies")
  void filterAndAnnotationAnswerAlike(Class<?> bean, String body) {
    try (App app = App.start(SETTINGS, App.FrozenTime.class, Api.class, CatchAll.class, bean)) {
      app.send("/filter");
      for (String path :
          List.of("/filter", "/annotation", "/primitive", "/mono", "/flux", "/future")) {
        App.Reply refused = app.send(path);
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("86400");
        assertThat(refused.remaining()).isZero();
        assertThat(refused.body()).contains(body);
      }
    }
  }
}
