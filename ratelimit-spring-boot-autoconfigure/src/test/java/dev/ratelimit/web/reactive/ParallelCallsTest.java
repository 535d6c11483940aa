package dev.ratelimit.web.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.ClientRequest;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.util.Optional;
import java.util.concurrent.Phaser;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Annotated calls that one request makes on several threads, while its caller is being resolved.
 */
@Stack.WebFluxOnly
class ParallelCallsTest {

  static class Service {
    @RateLimited(policy = "calls", costExpression = "#cost")
    public Mono<String> call(int cost) {
      return Mono.just("done");
    }
  }

  @RestController
  record Api(Service service) {
    @GetMapping("/both")
    Mono<String> both() {
      return Mono.zip(service.call(1), service.call(2), String::concat);
    }
  }

  /** Answers only once both calls are asking. */
  static class SlowResolver implements CallerResolver {
    private final Phaser bothAsking = new Phaser(2);

    @Override
    public Optional<Caller> resolve(ClientRequest request) {
      int phase = bothAsking.arrive();
      await().until(() -> bothAsking.getPhase() > phase);
      return Optional.of(new Caller("acme", null));
    }
  }

  /** Looks its caller up through an annotated bean, on another thread. */
  record NestedResolver(Service service) implements CallerResolver {
    @Override
    public Optional<Caller> resolve(ClientRequest request) {
      return service
          .call(1)
          .subscribeOn(Schedulers.boundedElastic())
          .map(done -> new Caller("acme", null))
          .blockOptional();
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {SlowResolver.class, NestedResolver.class})
  void eachCallIsChargedToTheCaller(Class<?> resolver) {
    try (App app =
        App.start("ratelimit.policies.calls.limits: 100/day", Service.class, Api.class, resolver)) {
      assertThat(app.send("/both").status()).isEqualTo(200);
      assertThat(app.limiter().peek("calls", "acme").remaining()).isEqualTo(97);
    }
  }
}
