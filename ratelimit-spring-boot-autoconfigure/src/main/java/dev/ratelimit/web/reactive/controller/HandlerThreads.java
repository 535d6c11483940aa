package dev.ratelimit.web.reactive.controller;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.Workers;
import dev.ratelimit.web.reactive.ReactiveRequest;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.Scannable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Runs controller methods that may block, with the request bound to the thread. It uses the
 * application's executor for blocking methods if there is one, and otherwise the limiter's pool.
 */
final class HandlerThreads implements Scheduler {

  private final Blocking blocking = new Blocking();
  private final Workers workers;
  private final ReactorBridge bridge;

  HandlerThreads(ApplicationContext context, Workers workers, ReactorBridge bridge) {
    this.workers = workers;
    this.bridge = bridge;
    context
        .getBeanProvider(WebFluxConfigurer.class)
        .orderedStream()
        .forEach(configurer -> configurer.configureBlockingExecution(blocking));
  }

  /** Returns whether the application's own settings run this method off the event loop. */
  boolean blocks(HandlerMethod method) {
    return blocking.covers(method);
  }

  /** WebFlux calls this with the step that invokes the method, once the arguments are ready. */
  @Override
  public Disposable schedule(Runnable invocation) {
    CoreSubscriber<?> subscriber =
        (CoreSubscriber<?>) Scannable.from(invocation).scanUnsafe(Scannable.Attr.ACTUAL);
    ReactiveRequest current = ReactiveRequest.of(requireNonNull(subscriber).currentContext());
    Runnable bound = () -> RequestScope.run(current, invocation);
    Executor executor = blocking.executor();
    if (executor != null) {
      executor.execute(bound);
    } else if (!workers.offer(bound)) {
      throw new RejectedExecutionException(bridge.overloaded());
    }
    return Disposables.single();
  }

  /** WebFlux resolves the arguments and the model on this. */
  @Override
  public Worker createWorker() {
    Executor executor = blocking.executor();
    return (executor == null ? Schedulers.immediate() : Schedulers.fromExecutor(executor))
        .createWorker();
  }

  private static final class Blocking extends BlockingExecutionConfigurer {
    @Nullable Executor executor() {
      return getExecutor();
    }

    boolean covers(HandlerMethod method) {
      Predicate<HandlerMethod> chosen = getBlockingControllerMethodPredicate();
      return getExecutor() != null
          && (chosen != null
              ? chosen.test(method)
              : !KotlinDetector.isSuspendingFunction(method.getMethod())
                  && ReactiveAdapterRegistry.getSharedInstance()
                          .getAdapter(method.getMethod().getReturnType())
                      == null);
    }
  }
}
