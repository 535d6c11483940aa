package dev.ratelimit.aop;

import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.ResultKind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One subscription to an annotated method's reactive result: its charge, its call and its end. */
final class Subscription {

  private final LimitedMethod method;
  private final AsyncResults.Preparation preparation;
  private final ReactorBridge bridge;

  /** Completes even if the permits are granted after the subscriber has cancelled. */
  private final CompletableFuture<MethodCall> payment = new CompletableFuture<>();

  private final AtomicBoolean ended = new AtomicBoolean();
  private volatile @Nullable RequestScope scope;

  Subscription(LimitedMethod method, AsyncResults.Preparation preparation, ReactorBridge bridge) {
    this.method = method;
    this.preparation = preparation;
    this.bridge = bridge;
  }

  /** Charges the call to a request, or to none. Fails with its refusal. */
  Mono<MethodCall> charge(@Nullable RequestScope request) {
    scope = request;
    // Blocking code waits on its own thread, and so keeps its thread-locals. Other threads of a
    // request never wait: one may be Redis's event loop, which Reactor does not mark as
    // non-blocking.
    boolean mayWait =
        request != null
            ? request.ownsThread()
            : method.resultKind() != ResultKind.COROUTINE && !AsyncResults.onEventLoop();
    Mono<PreparedCall.Decided> decided =
        mayWait
            ? Mono.fromSupplier(() -> keep(preparation.forRequest(request).chargeAndWait()))
            : bridge.decide(
                waiter -> preparation.forRequest(request).charge(waiter).thenApply(this::keep));
    return decided.map(PreparedCall.Decided::requireAllowed);
  }

  /** Releases the permits the first time, now or when they are granted. */
  void end(@Nullable Throwable failure) {
    if (ended.getAndSet(true)) {
      return;
    }
    boolean endsWithTheRequest = failure == null && scope != null && method.isHandler();
    var unused =
        payment.thenAccept(
            endsWithTheRequest ? MethodCall::endWithTheRequest : paid -> paid.end(failure));
  }

  private PreparedCall.Decided keep(PreparedCall.Decided decided) {
    payment.complete(decided.call());
    return decided;
  }
}
