package dev.ratelimit.testing;

import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock and a scheduler that move only when told to, and run tasks on the test's thread. */
public final class ManualTime implements MicroClock, Scheduler {

  private record Task(long dueMicros, long order, Runnable work) {}

  private final PriorityQueue<Task> tasks =
      new PriorityQueue<>(Comparator.comparingLong(Task::dueMicros).thenComparingLong(Task::order));
  private long micros =
      ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse("2026-03-02T12:00:00Z"));
  private long scheduled;

  @Override
  public long nowMicros() {
    return micros;
  }

  @Override
  public long nanoTime() {
    return micros * 1_000;
  }

  @Override
  public Scheduler.Timer schedule(Runnable work, long delayMicros) {
    Task task = new Task(micros + delayMicros, scheduled++, work);
    tasks.add(task);
    return () -> tasks.remove(task);
  }

  /** Runs each task that falls due, at its time. */
  public void advanceMillis(long millis) {
    long end = micros + millis * 1_000;
    while (!tasks.isEmpty() && tasks.peek().dueMicros <= end) {
      Task task = tasks.poll();
      micros = Math.max(micros, task.dueMicros);
      task.work.run();
    }
    micros = end;
  }

  /** Lets time pass while nothing runs, as in a pause for garbage collection. */
  public void stallMillis(long millis) {
    micros += millis * 1_000;
    advanceMillis(0);
  }

  @Override
  public void close() {}
}
