package dev.ratelimit.support;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Monotonic time, and tasks that run after a delay. Tests replace it with one that they advance by
 * hand.
 */
public interface Scheduler extends AutoCloseable {

  /** A task that has been scheduled. */
  interface Timer {
    void cancel();
  }

  /** Returns a scheduler with one thread, which starts with the first task. */
  static Scheduler onThread(String namePrefix) {
    ScheduledThreadPoolExecutor thread = Daemons.scheduler(namePrefix);
    thread.setRemoveOnCancelPolicy(true);
    return new Scheduler() {
      @Override
      public long nanoTime() {
        return System.nanoTime();
      }

      @Override
      public Timer schedule(Runnable task, long delayMicros) {
        Future<?> scheduled = thread.schedule(task, delayMicros, TimeUnit.MICROSECONDS);
        return () -> scheduled.cancel(false);
      }

      @Override
      public void close() {
        thread.shutdownNow();
      }
    };
  }

  long nanoTime();

  /** Does nothing once the scheduler is closed. */
  Timer schedule(Runnable task, long delayMicros);

  /**
   * Runs a task repeatedly, with a fixed pause before each run. A run lasts until its future is
   * done.
   */
  default void repeat(Supplier<CompletableFuture<?>> task, long pauseMicros) {
    repeat(task, () -> pauseMicros);
  }

  /** Runs a task repeatedly, and asks for the length of the pause before each run. */
  default void repeat(Supplier<CompletableFuture<?>> task, LongSupplier pauseMicros) {
    schedule(
        () -> {
          var unused =
              Futures.DONE
                  .thenCompose(start -> task.get())
                  .whenComplete(
                      (result, failure) -> {
                        if (failure != null) {
                          LoggerFactory.getLogger(Scheduler.class)
                              .warn("A background task failed, and will run again.", failure);
                        }
                        repeat(task, pauseMicros);
                      });
        },
        pauseMicros.getAsLong());
  }

  @Override
  void close();
}
