package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

/** A client that has its whole response has its permit back, on whichever node it asks next. */
@Stack.Both
class BackToBackTest {

  private static final String SETTINGS = "ratelimit.tiers.free: 1 concurrent";
  private static App first;
  private static App second;

  @RestController
  static class Api {
    @GetMapping("/text")
    String text() {
      return "ok";
    }

    @GetMapping("/empty")
    ResponseEntity<Void> empty() {
      return ResponseEntity.noContent().build();
    }

    @GetMapping("/file")
    Resource file() {
      return new ByteArrayResource(new byte[50_000]);
    }

    @GetMapping(path = "/events", produces = "text/event-stream")
    Flux<String> events() {
      return Flux.just("a", "b");
    }
  }

  @BeforeAll
  static void start() {
    String prefix = RedisServer.freshPrefix();
    first = App.onRedis(RedisServer.shared().port(), prefix, SETTINGS, Api.class);
    second = App.onRedis(RedisServer.shared().port(), prefix, SETTINGS, Api.class);
  }

  @AfterAll
  static void stop() {
    first.close();
    second.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/text", "/empty", "/file", "/events"})
  void requestsOneAfterAnotherAreNeverRefused(String path) {
    assertThat(
            IntStream.range(0, 150)
                .mapToObj(i -> (i % 3 == 0 ? first : second).send(path).status()))
        .isSubsetOf(200, 204);
  }
}
