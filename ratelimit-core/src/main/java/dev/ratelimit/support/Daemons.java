package dev.ratelimit.support;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** Background threads that do not keep the JVM alive. */
public final class Daemons {

  private Daemons() {}

  public static ThreadFactory named(String prefix) {
    AtomicInteger started = new AtomicInteger();
    return task -> {
      Thread thread = new Thread(task, prefix + started.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Returns a scheduler that starts its thread with the first task, and drops tasks once shut down.
   */
  public static ScheduledThreadPoolExecutor scheduler(String namePrefix) {
    return new ScheduledThreadPoolExecutor(
        1, named(namePrefix), new ThreadPoolExecutor.DiscardPolicy());
  }
}
