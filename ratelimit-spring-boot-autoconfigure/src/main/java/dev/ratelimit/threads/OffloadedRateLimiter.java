package dev.ratelimit.threads;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.reactive.ReactivePermit;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The {@link ReactiveRateLimiter} bean for an application's own {@link RateLimiter}, which may
 * block.
 */
public record OffloadedRateLimiter(RateLimiter limiter, ReactorBridge bridge)
    implements ReactiveRateLimiter {

  @Override
  public Mono<Decision> tryAcquire(String policy, Caller caller, long cost) {
    return decide(() -> limiter.tryAcquire(policy, caller, cost));
  }

  @Override
  public Mono<Decision> tryAcquire(String policy, Caller caller, long cost, Duration timeout) {
    return decide(() -> limiter.tryAcquire(policy, caller, cost, timeout));
  }

  @Override
  public Mono<Decision> peek(String policy, Caller caller) {
    return decide(() -> limiter.peek(policy, caller));
  }

  @Override
  public <T> Flux<T> withPermitMany(
      String policy,
      Caller caller,
      long cost,
      Function<ReactivePermit, ? extends Publisher<T>> work) {
    // The future closes a permit that is granted after its subscriber has left.
    return Flux.usingWhen(
        Mono.fromSupplier(CompletableFuture<Permit>::new),
        granted ->
            decide(
                    () -> {
                      Permit permit = limiter.acquire(policy, caller, cost);
                      granted.complete(permit);
                      return permit.decision();
                    })
                .flatMapMany(
                    decision ->
                        decision.allowed()
                            ? work.apply(new Held(granted.join(), bridge))
                            : Mono.error(new RateLimitExceededException(decision))),
        this::release);
  }

  @Override
  public Mono<Void> settleRequest(String policy, long cost) {
    return bridge.finish(() -> limiter.settleRequest(policy, cost));
  }

  private Mono<Decision> decide(Supplier<Decision> call) {
    return bridge
        .decide(
            waiter -> {
              NonBlocking.mayBlock();
              return CompletableFuture.completedFuture(call.get());
            })
        .onErrorResume(
            RateLimitExceededException.class, overload -> Mono.just(overload.decision()));
  }

  private Mono<Void> release(CompletableFuture<Permit> granted) {
    if (granted.isDone()) {
      return close(granted.join());
    }
    var unused = granted.thenAccept(late -> close(late).subscribe());
    return Mono.empty();
  }

  private Mono<Void> close(Permit permit) {
    return permit.allowed() ? bridge.finish(permit::close) : Mono.empty();
  }

  private record Held(Permit permit, ReactorBridge bridge) implements ReactivePermit {
    @Override
    public Decision decision() {
      return permit.decision();
    }

    @Override
    public Mono<Void> settle(long cost) {
      return bridge.finish(() -> permit.settle(cost));
    }
  }
}
