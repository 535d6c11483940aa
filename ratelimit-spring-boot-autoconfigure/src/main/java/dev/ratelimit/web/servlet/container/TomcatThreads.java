package dev.ratelimit.web.servlet.container;

import dev.ratelimit.runtime.ThreadPool;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.catalina.connector.Connector;
import org.apache.tomcat.util.threads.TaskThread;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;

/** Grows Tomcat's pool by one thread for each that waits, so that other requests lose none. */
public final class TomcatThreads implements ThreadPool {

  private final List<Connector> connectors = new CopyOnWriteArrayList<>();
  private final AtomicInteger unapplied = new AtomicInteger();
  private final AtomicBoolean resizing = new AtomicBoolean();

  public void manage(Connector connector) {
    connectors.add(connector);
  }

  @Override
  public void waiting(int change) {
    // Virtual threads, and the application's own, are not the pool's.
    if (Thread.currentThread() instanceof TaskThread) {
      unapplied.addAndGet(change);
      // A resize visits every thread. So one thread resizes for all, and the others go on.
      while (unapplied.get() != 0 && resizing.compareAndSet(false, true)) {
        try {
          resizeAll(unapplied.getAndSet(0));
        } finally {
          resizing.set(false);
        }
      }
    }
  }

  private void resizeAll(int change) {
    for (Connector connector : connectors) {
      if (connector.getProtocolHandler().getExecutor() instanceof ThreadPoolExecutor pool) {
        resize(pool, change);
      }
    }
  }

  private static void resize(ThreadPoolExecutor pool, int change) {
    pool.setMaximumPoolSize(pool.getMaximumPoolSize() + change);
    if (change > 0 && !pool.getQueue().isEmpty()) {
      // Only a higher core size starts a thread for a request that is queued already.
      int core = pool.getCorePoolSize();
      pool.setCorePoolSize(Math.min(pool.getPoolSize() + change, pool.getMaximumPoolSize()));
      pool.setCorePoolSize(core);
    }
  }
}
