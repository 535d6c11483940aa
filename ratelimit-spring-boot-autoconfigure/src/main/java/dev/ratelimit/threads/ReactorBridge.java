package dev.ratelimit.threads;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;

/**
 * Turns a decision's future into a {@link Mono}. A decision that this node can make locally
 * completes on the subscriber's thread. Otherwise the subscriber continues on its request's event
 * loop, on Reactor's parallel scheduler, or on a thread that may block. It never continues on
 * Redis's I/O thread.
 */
public final class ReactorBridge implements AutoCloseable {

  private static final int THREADS = 256;

  /**
   * More threads than a server has, since each server thread may wait for a subscriber that blocks.
   */
  private static final int SUBSCRIBER_THREADS = 1_024;

  private static final int MAX_QUEUED = 50_000;

  /** The policy name in a refusal for a full queue, when no policy is known yet. */
  private static final String OVERLOAD = "overload";

  /** For the application's resolvers and handlers, which may block. */
  private final Workers resolvers;

  /** For subscribers whose own thread may block. */
  private final Workers subscribers =
      new Workers("ratelimit-subscribers-", SUBSCRIBER_THREADS, MAX_QUEUED);

  /**
   * For the other subscribers that have no event loop. Scheduling each would cost more than its
   * decision. One core is left for Redis's I/O thread.
   */
  private final List<BatchingExecutor> parallel =
      Stream.generate(
              () -> new BatchingExecutor(task -> runOn(Schedulers.parallel()::schedule, task)))
          .limit(Math.max(1, Schedulers.DEFAULT_POOL_SIZE - 1))
          .toList();

  private final EngineListener listener;

  public ReactorBridge(EngineListener listener) {
    this(new Workers("ratelimit-resolvers-", THREADS, MAX_QUEUED), listener);
  }

  public ReactorBridge(Workers resolvers, EngineListener listener) {
    this.resolvers = resolvers;
    this.listener = listener;
  }

  /** Counts and returns the refusal of a request that finds a queue full. */
  public RateLimitExceededException overloaded() {
    listener.overloaded();
    return new RateLimitExceededException(
        new Decision(
            Decision.Outcome.STORE_UNAVAILABLE,
            OVERLOAD,
            Decision.UNCOUNTED,
            Decision.UNCOUNTED,
            Duration.ofSeconds(1),
            Duration.ZERO));
  }

  /**
   * Starts a decision for each subscription, as a {@link NonBlocking} attempt on behalf of the
   * subscriber's request. Cancelling the subscription cancels the waiter.
   */
  public <T> Mono<T> decide(Function<Waiter, CompletableFuture<T>> start) {
    return decide(start, unwanted -> Futures.DONE);
  }

  /**
   * As {@link #decide(Function)}. The second function undoes a result whose subscriber has left.
   */
  <T> Mono<T> decide(
      Function<Waiter, CompletableFuture<T>> start, Function<T, CompletableFuture<?>> ifCancelled) {
    return Mono.create(sink -> new Call<>(start, ifCancelled, sink).attempt());
  }

  /** Runs blocking work that follows from a decision, even if the queue is full or nobody waits. */
  Mono<Void> finish(Runnable work) {
    return decide(
        waiter -> {
          RequestScope scope = RequestScope.CURRENT.get();
          return CompletableFuture.runAsync(() -> RequestScope.run(scope, work), resolvers::add);
        });
  }

  @Override
  public void close() {
    resolvers.close();
    subscribers.close();
  }

  private void runOn(Executor executor, Runnable task) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException shuttingDown) {
      subscribers.add(task);
    }
  }

  /** One subscription. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the sink.
  private final class Call<T> extends Waiter {
    private final Function<Waiter, CompletableFuture<T>> start;
    private final Function<T, CompletableFuture<?>> ifCancelled;
    private final MonoSink<T> sink;
    private final @Nullable RequestScope scope;
    private final boolean subscriberMayBlock = !Schedulers.isInNonBlockingThread();

    Call(
        Function<Waiter, CompletableFuture<T>> start,
        Function<T, CompletableFuture<?>> ifCancelled,
        MonoSink<T> sink) {
      this.start = start;
      this.ifCancelled = ifCancelled;
      this.sink = sink;
      this.scope = sink.contextView().getOrDefault(RequestScope.KEY, RequestScope.capture());
      sink.onCancel(this::cancel);
    }

    void attempt() {
      CompletableFuture<T> result;
      try {
        result = NonBlocking.attempt(this::start);
      } catch (NonBlocking.WouldBlockException e) {
        if (e.awaited != null) {
          resumeAfter(e.awaited, this::attempt);
        } else if (!resolvers.offer(this::startOnWorker)) {
          sink.error(overloaded());
        }
        return;
      }
      if (result.isDone()) {
        deliver(result);
      } else {
        resumeAfter(result, () -> deliver(result));
      }
    }

    private void startOnWorker() {
      if (!isCancelled()) {
        CompletableFuture<T> result = start();
        resumeAfter(result, () -> deliver(result));
      }
    }

    private CompletableFuture<T> start() {
      RequestScope outer = RequestScope.bind(scope);
      try {
        return start.apply(this);
      } catch (NonBlocking.WouldBlockException e) {
        throw e;
      } catch (Throwable failure) {
        return CompletableFuture.failedFuture(failure);
      } finally {
        RequestScope.bind(outer);
      }
    }

    private void deliver(CompletableFuture<T> done) {
      T value;
      try {
        value = done.join();
      } catch (RuntimeException failure) {
        sink.error(Futures.unwrap(failure));
        return;
      }
      if (isCancelled()) {
        var unused = ifCancelled.apply(value);
      } else {
        sink.success(value);
      }
    }

    private void resumeAfter(CompletableFuture<?> awaited, Runnable next) {
      awaited.whenComplete(
          (value, failure) -> {
            Executor eventLoop = scope == null ? null : scope.eventLoop();
            if (subscriberMayBlock) {
              subscribers.add(next);
            } else {
              runOn(
                  eventLoop != null
                      ? eventLoop
                      : parallel.get(ThreadLocalRandom.current().nextInt(parallel.size())),
                  next);
            }
          });
    }
  }
}
