package dev.ratelimit.engine.reactor;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.EngineListener;
import dev.ratelimit.engine.RequestScope;
import dev.ratelimit.engine.Workers;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;

/** Takes a call of the blocking engine to the limiter's threads, and its result back. */
public final class Offload implements AutoCloseable {

  /** With Redis 2 ms away, they can make 128,000 decisions a second. */
  private static final int THREADS = 256;

  private static final int MAX_QUEUED = 50_000;

  /** Stands for the policy where a full queue refuses a request before any is known. */
  private static final String OVERLOAD = "overload";

  private final Workers workers;
  private final EngineListener listener;

  public Offload(EngineListener listener) {
    this(new Workers("ratelimit-decisions-", THREADS, MAX_QUEUED), listener);
  }

  public Offload(Workers workers, EngineListener listener) {
    this.workers = workers;
    this.listener = listener;
  }

  /** Returns whether a method of this return type can be charged when it is subscribed to. */
  public static boolean isPublisher(Class<?> type) {
    return type == Mono.class || type == Flux.class || type == Publisher.class;
  }

  /** Counts and returns the refusal of a request that finds a queue full. */
  public RateLimitExceededException turnAwayRequest() {
    return new RateLimitExceededException(turnAway(OVERLOAD));
  }

  Decision turnAway(String policy) {
    listener.overloaded();
    return new Decision(
        Decision.Outcome.STORE_UNAVAILABLE,
        policy,
        Decision.UNCOUNTED,
        Decision.UNCOUNTED,
        Duration.ofSeconds(1),
        Duration.ZERO);
  }

  /** As {@link #call(Callable, Callable)}; a full queue fails it with a refusal. */
  public <T> Mono<T> call(Callable<@Nullable T> work) {
    return call(
        work,
        () -> {
          throw turnAwayRequest();
        });
  }

  /**
   * Runs the work for each subscription, on behalf of the subscriber's request. Work that is
   * cancelled in the queue never runs. A null result is an empty one.
   *
   * @param ifFull runs instead, on the subscriber's thread
   */
  public <T> Mono<T> call(Callable<@Nullable T> work, Callable<@Nullable T> ifFull) {
    return Mono.create(
        sink -> {
          Trip<T> trip = new Trip<>(work, sink);
          sink.onCancel(() -> trip.cancelled = true);
          if (!workers.offer(trip)) {
            outcome(ifFull, sink).run();
          }
        });
  }

  /** Runs work that follows from an earlier call, even if the queue is full or nobody waits. */
  Mono<Void> finish(Runnable work) {
    return Mono.create(sink -> workers.add(new Trip<>(Executors.<Void>callable(work, null), sink)));
  }

  @Override
  public void close() {
    workers.close();
  }

  /** Does the work now, and returns what tells the subscriber. */
  private static <T> Runnable outcome(Callable<@Nullable T> work, MonoSink<T> sink) {
    try {
      T result = work.call();
      return () -> sink.success(result);
    } catch (Throwable failure) {
      return () -> sink.error(failure);
    }
  }

  private static final class Trip<T> implements Runnable {
    private final Callable<@Nullable T> work;
    private final MonoSink<T> sink;
    private final @Nullable RequestScope scope;
    private final Executor back;
    private volatile boolean cancelled;

    Trip(Callable<@Nullable T> work, MonoSink<T> sink) {
      this.work = work;
      this.sink = sink;
      this.scope = sink.contextView().getOrDefault(RequestScope.KEY, RequestScope.CURRENT.get());
      Executor eventLoop = scope == null ? null : scope.eventLoop();
      // What follows is the application's code. If it could block before, it still can.
      this.back =
          !Schedulers.isInNonBlockingThread()
              ? Schedulers.boundedElastic()::schedule
              : eventLoop != null ? eventLoop : Schedulers.parallel()::schedule;
    }

    @Override
    public void run() {
      if (!cancelled) {
        RequestScope.run(scope, () -> deliver(outcome(work, sink)));
      }
    }

    private void deliver(Runnable outcome) {
      try {
        back.execute(outcome);
      } catch (RejectedExecutionException shuttingDown) {
        outcome.run();
      }
    }
  }
}
