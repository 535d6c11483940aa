package dev.ratelimit.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@Stack.Both
class ReactiveRateLimiterTest {

  private static final Caller ACME = new Caller("acme", null);

  @AutoClose
  private static final App app =
      App.onRedis(
          """
          ratelimit.policies:
            daily.limits: 100/day
            paced.limits: 1/200ms
            jobs.limits: 1 concurrent

          """);

  private final ReactiveRateLimiter limiter = app.bean(ReactiveRateLimiter.class);

  @Test
  void eachSubscriptionIsChargedOnTheCountsOfTheBlockingLimiter() {
    Mono<Decision> charge = limiter.tryAcquire("daily", "lazy", 10);
    assertThat(onLoop(limiter.peek("daily", "lazy")).remaining()).isEqualTo(100);
    assertThat(onLoop(charge.then(charge)).remaining()).isEqualTo(80);
    assertThat(app.limiter().tryAcquire("daily", "lazy").remaining()).isEqualTo(79);
  }

  @Test
  void moreCallsThanThreadsAreCountedExactly() {
    Flux<Decision> all =
        Flux.range(0, 2_000).flatMap(i -> limiter.tryAcquire("daily", "many"), 2_000);
    assertThat(onLoop(all.filter(Decision::allowed).count())).isEqualTo(100);
  }

  @Test
  void whatFollowsRunsOnItsOwnKindOfThread() {
    Mono<String> thread =
        limiter.peek("daily", "a").map(decision -> Thread.currentThread().getName());
    assertThat(onLoop(thread)).startsWith("parallel-");
    assertThat(thread.block()).matches("main|ratelimit-subscribers-.*");
  }

  @Test
  void aBurstOfFortyThousandCallsIsCountedExactly() {
    // A flatMap that wide would take far longer than the decisions.
    Flux<CompletableFuture<Decision>> started =
        Flux.range(0, 40_000).map(i -> limiter.tryAcquire("daily", "burst-" + i % 200).toFuture());

    assertThat(onLoop(started.collectList()).stream().filter(call -> call.join().allowed()))
        .hasSize(200 * 100);
  }

  @Test
  void cancellingAWaitFreesItsPlace() {
    WaitQueue waits = app.bean(Engine.class).waits();
    Caller caller = new Caller("leaver", null);
    onLoop(limiter.tryAcquire("daily", caller, 100));
    Disposable waiting = limiter.tryAcquire("daily", caller, 1, Duration.ofDays(1)).subscribe();
    await().until(() -> waits.size() == 1);

    waiting.dispose();
    await().until(() -> waits.size() == 0);
  }

  @Test
  void aCallWithATimeoutWaitsUntilItsCostFits() {
    Mono<Decision> paced = limiter.tryAcquire("paced", ACME, 1, Duration.ofMinutes(1));
    assertThat(onLoop(paced.repeat(2).all(Decision::allowed))).isTrue();
  }

  @Test
  void badInputFailsTheResult() {
    Mono<Decision> unknown = limiter.tryAcquire("nope", "a");
    assertThatIllegalArgumentException().isThrownBy(unknown::block).withMessageContaining("nope");
    assertThatThrownBy(limiter.settleRequest("daily", 1)::block)
        .isInstanceOf(IllegalStateException.class);
  }

  @Test
  void aPermitIsHeldUntilItsWorkCompletesFailsOrIsCancelled() {
    Mono<Boolean> freeInside =
        limiter.withPermit(
            "jobs", ACME, 1, permit -> limiter.peek("jobs", ACME).map(Decision::allowed));
    assertThat(onLoop(freeInside.repeat(1).collectList())).containsExactly(false, false);

    assertThatThrownBy(() -> onLoop(limiter.withPermit("jobs", ACME, 1, permit -> freeInside)))
        .isInstanceOf(RateLimitExceededException.class);

    CompletableFuture<Void> started = new CompletableFuture<>();
    Disposable stream =
        limiter
            .withPermitMany(
                "jobs", ACME, 1, permit -> Flux.never().doOnSubscribe(s -> started.complete(null)))
            .subscribe();
    started.orTimeout(30, TimeUnit.SECONDS).join();
    assertThat(app.limiter().peek("jobs", ACME).allowed()).isFalse();
    stream.dispose();
    await().atMost(Duration.ofSeconds(20)).until(() -> app.limiter().peek("jobs", ACME).allowed());
  }

  @Test
  void aPermitIsSettled() {
    onLoop(limiter.withPermit("daily", ACME, 50, permit -> permit.settle(5)));
    assertThat(app.limiter().peek("daily", ACME).remaining()).isEqualTo(95);
  }

  private static <T> T onLoop(Mono<T> call) {
    return call.subscribeOn(Schedulers.parallel()).block();
  }
}
