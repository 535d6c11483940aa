package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.store.Daemons;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Publishes events on a thread of its own, so that no listener can hold up a request. */
public final class Events implements AutoCloseable {

  private static final Log log = LogFactory.getLog(Events.class);

  /** Beyond this, events about keys are dropped. The rest of the queue is for the store's. */
  private static final int MAX_ABOUT_KEYS = 10_000;

  private final Consumer<RateLimitEvent> listeners;
  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(2 * MAX_ABOUT_KEYS),
          Daemons.named("ratelimit-events-"),
          new ThreadPoolExecutor.DiscardPolicy());

  public Events(Consumer<RateLimitEvent> listeners) {
    this.listeners = listeners;
  }

  void aboutStore(RateLimitEvent event) {
    thread.execute(() -> publish(event));
  }

  /** Builds the event, which may block or turn out to be null, on the events' thread. */
  void aboutKey(Supplier<@Nullable RateLimitEvent> event) {
    if (thread.getQueue().size() < MAX_ABOUT_KEYS) {
      thread.execute(() -> publish(event.get()));
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private void publish(@Nullable RateLimitEvent event) {
    if (event != null) {
      try {
        listeners.accept(event);
      } catch (RuntimeException e) {
        log.warn("A listener for " + event.getClass().getSimpleName() + " failed.", e);
      }
    }
  }
}
