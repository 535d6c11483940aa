package dev.ratelimit.threads;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.reactive.ReactivePermit;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.runtime.NamedCharges;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The {@link ReactiveRateLimiter} bean. No thread waits for its decisions. */
public record DefaultReactiveRateLimiter(NamedCharges charges, ReactorBridge bridge)
    implements ReactiveRateLimiter {

  @Override
  public Mono<Decision> tryAcquire(String policy, Caller caller, long cost) {
    return spend(policy, caller, cost, AcquireOptions.SPEND);
  }

  @Override
  public Mono<Decision> tryAcquire(String policy, Caller caller, long cost, Duration timeout) {
    return spend(policy, caller, cost, AcquireOptions.SPEND.within(timeout));
  }

  @Override
  public Mono<Decision> peek(String policy, Caller caller) {
    return bridge
        .decide(waiter -> charges.acquire(policy, caller, 1, AcquireOptions.PEEK, waiter))
        .map(Reservation::decision);
  }

  @Override
  public <T> Flux<T> withPermitMany(
      String policy,
      Caller caller,
      long cost,
      Function<ReactivePermit, ? extends Publisher<T>> work) {
    return Flux.usingWhen(
        Mono.fromSupplier(() -> new HeldPermit(bridge)),
        permit ->
            bridge
                .decide(
                    waiter ->
                        permit.keep(
                            charges.acquire(policy, caller, cost, AcquireOptions.HOLD, waiter)))
                .flatMapMany(
                    reservation -> {
                      if (!reservation.allowed()) {
                        return Mono.error(new RateLimitExceededException(reservation.decision()));
                      }
                      return permit.claim() ? work.apply(permit) : Mono.empty();
                    }),
        HeldPermit::end);
  }

  @Override
  public Mono<Void> settleRequest(String policy, long cost) {
    return bridge
        .decide(waiter -> charges.settleRequest(policy, cost))
        .doOnNext(RequestContext::reportUsage)
        .then();
  }

  private Mono<Decision> spend(String policy, Caller caller, long cost, AcquireOptions options) {
    return bridge
        .decide(
            waiter -> charges.acquire(policy, caller, cost, options, waiter), Reservation::cancel)
        .map(Reservation::decision);
  }

  private static final class HeldPermit implements ReactivePermit {
    private final ReactorBridge bridge;
    private final CompletableFuture<Reservation> decided = new CompletableFuture<>();
    private final AtomicBoolean claimed = new AtomicBoolean();

    HeldPermit(ReactorBridge bridge) {
      this.bridge = bridge;
    }

    @Override
    public Decision decision() {
      return decided.join().decision();
    }

    @Override
    public Mono<Void> settle(long cost) {
      return bridge.decide(waiter -> decided.join().settle(cost).thenApply(settled -> true)).then();
    }

    CompletableFuture<Reservation> keep(CompletableFuture<Reservation> coming) {
      return coming.thenApply(
          reservation -> {
            decided.complete(reservation);
            return reservation;
          });
    }

    /** Returns true to whichever comes first: the work's start, or the subscription's end. */
    boolean claim() {
      return !claimed.getAndSet(true);
    }

    /** If the work never started, its cost goes back too, also when the decision comes later. */
    Mono<Void> end() {
      CompletableFuture<Void> ended =
          decided.thenCompose(claim() ? Reservation::cancel : Reservation::release);
      return decided.isDone() ? bridge.decide(waiter -> ended) : Mono.empty();
    }
  }
}
