package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Mono;

/**
 * Calls suspend functions and flows where Reactor's adapters are not enough. Loaded only where
 * coroutines are present.
 */
final class Coroutines {

  private Coroutines() {}

  /**
   * Calls a suspend function with one more element in its context. Spring gives its result as a
   * publisher.
   */
  static @Nullable Object proceedWith(ProxyMethodInvocation call, CoroutineContext element)
      throws Throwable {
    @Nullable Object[] arguments = call.getArguments().clone();
    Continuation<?> caller = (Continuation<?>) requireNonNull(arguments[arguments.length - 1]);
    arguments[arguments.length - 1] = new ContextOnly(caller.getContext().plus(element));
    return call.invocableClone(arguments).proceed();
  }

  /** Calls a suspend function. Once it starts, {@code onStart} gets a future of its end. */
  static @Nullable Object proceedWatching(
      ProxyMethodInvocation call, Consumer<CompletableFuture<Void>> onStart) throws Throwable {
    return proceedWith(call, new JobWatcher(onStart));
  }

  /**
   * Returns a flow that charges and calls for each collection. The method's flow runs in its
   * collector's coroutine: as a Flux it would lose null values and that context, and run ahead.
   */
  static Flow<Object> perCollection(
      Supplier<Subscription> subscriptions, Function<Subscription, Mono<Object>> chargeAndCall) {
    return FlowKt.flatMapConcat(
        FlowKt.flowOf(Unit.INSTANCE),
        (once, continuation) -> {
          Subscription subscription = subscriptions.get();
          Flow<Object> values =
              FlowKt.flatMapConcat(
                  ReactiveFlowKt.asFlow(chargeAndCall.apply(subscription)),
                  (flow, resumed) -> flow);
          return FlowKt.onCompletion(
              values,
              (collector, failure, resumed) -> {
                subscription.end(failure);
                return Unit.INSTANCE;
              });
        });
  }

  /**
   * Spring starts the function as a new coroutine in this context, and resumes the caller itself.
   */
  private record ContextOnly(CoroutineContext context) implements Continuation<Object> {

    @Override
    public CoroutineContext getContext() {
      return context;
    }

    @Override
    public void resumeWith(Object result) {
      throw new UnsupportedOperationException();
    }
  }

  /**
   * Observes the job that Spring starts but does not expose. A thread context element sees the job
   * when it first runs.
   */
  private static final class JobWatcher extends AbstractCoroutineContextElement
      implements ThreadContextElement<Unit> {

    private static final CoroutineContext.Key<JobWatcher> KEY = new CoroutineContext.Key<>() {};

    private final Consumer<CompletableFuture<Void>> onStart;
    private final AtomicBoolean started = new AtomicBoolean();

    JobWatcher(Consumer<CompletableFuture<Void>> onStart) {
      super(KEY);
      this.onStart = onStart;
    }

    @Override
    public Unit updateThreadContext(CoroutineContext context) {
      if (!started.getAndSet(true)) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        onStart.accept(ended);
        var unused =
            requireNonNull(context.get(Job.Key))
                .invokeOnCompletion(
                    failure -> {
                      ended.complete(null);
                      return Unit.INSTANCE;
                    });
      }
      return Unit.INSTANCE;
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Unit nothing) {}
  }
}
