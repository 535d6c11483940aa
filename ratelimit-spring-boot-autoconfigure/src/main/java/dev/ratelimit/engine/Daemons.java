package dev.ratelimit.engine;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Background threads that do not keep the JVM alive. */
final class Daemons {

  private Daemons() {}

  /**
   * Returns a scheduler that starts its thread with the first task, and drops tasks once shut down.
   */
  static ScheduledExecutorService scheduler(String namePrefix) {
    CustomizableThreadFactory threads = new CustomizableThreadFactory(namePrefix);
    threads.setDaemon(true);
    return new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
  }
}
