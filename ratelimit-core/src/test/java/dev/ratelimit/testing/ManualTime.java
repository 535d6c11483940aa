package dev.ratelimit.testing;

import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.PriorityQueue;

/**
 * A clock and a scheduler that move only when told to. Any thread may schedule a task. One thread
 * moves the time, and the tasks run on it.
 */
public final class ManualTime implements MicroClock, Scheduler {

  private record Task(long dueMicros, long order, Runnable work) implements Comparable<Task> {
    @Override
    public int compareTo(Task other) {
      return dueMicros != other.dueMicros
          ? Long.compare(dueMicros, other.dueMicros)
          : Long.compare(order, other.order);
    }
  }

  private final PriorityQueue<Task> tasks = new PriorityQueue<>();
  private volatile long micros =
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
  public synchronized Scheduler.Timer schedule(Runnable work, long delayMicros) {
    Task task = new Task(micros + delayMicros, scheduled++, work);
    tasks.add(task);
    return () -> cancel(task);
  }

  /** Runs each task that falls due, at its time. */
  public void advanceMillis(long millis) {
    long end = micros + millis * 1_000;
    for (Task task; (task = pollDueBy(end)) != null; ) {
      micros = Math.max(micros, task.dueMicros);
      task.work.run();
    }
    micros = end;
  }

  /** Lets time pass while nothing runs, as in a pause for garbage collection. */
  public void stallMillis(long millis) {
    micros = nowMicros() + millis * 1_000;
    advanceMillis(0);
  }

  @Override
  public void close() {}

  private synchronized void cancel(Task task) {
    tasks.remove(task);
  }

  private synchronized Task pollDueBy(long endMicros) {
    return !tasks.isEmpty() && tasks.peek().dueMicros <= endMicros ? tasks.poll() : null;
  }
}
