package dev.ratelimit.store;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Background threads that do not keep the JVM alive. */
public final class Daemons {
  private Daemons() {}

  public static ThreadFactory named(String prefix) {
    CustomizableThreadFactory threads = new CustomizableThreadFactory(prefix);
    threads.setDaemon(true);
    return threads;
  }

  /**
   * Returns a scheduler that starts its thread with the first task, and drops tasks once shut down.
   */
  public static ScheduledExecutorService scheduler(String namePrefix) {
    return new ScheduledThreadPoolExecutor(
        1, named(namePrefix), new ThreadPoolExecutor.DiscardPolicy());
  }
}
