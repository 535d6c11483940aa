package dev.ratelimit.admin.events;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.support.Daemons;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes events in order on a thread of its own, so that no listener can hold up a request. */
public final class EventPublisher implements AutoCloseable {

  private static final Logger log = LoggerFactory.getLogger(EventPublisher.class);

  /**
   * Events about keys are dropped once the queue is this long. The remaining room is reserved for
   * outage events.
   */
  private static final int MAX_KEY_EVENTS = 10_000;

  private final Consumer<RateLimitEvent> listeners;
  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(2 * MAX_KEY_EVENTS),
          Daemons.named("ratelimit-events-"),
          new ThreadPoolExecutor.DiscardPolicy());

  public EventPublisher(Consumer<RateLimitEvent> listeners) {
    this.listeners = listeners;
  }

  public void aboutStore(RateLimitEvent event) {
    thread.execute(() -> publish(event));
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  /** Returns false once the queue is so full that only the most important events should join it. */
  boolean hasRoomToSpare() {
    return thread.getQueue().size() < MAX_KEY_EVENTS / 2;
  }

  /** Builds the event on the publisher's thread, so the supplier may block. */
  void aboutKey(Supplier<Optional<RateLimitEvent>> event) {
    if (thread.getQueue().size() < MAX_KEY_EVENTS) {
      thread.execute(() -> event.get().ifPresent(this::publish));
    }
  }

  private void publish(RateLimitEvent event) {
    try {
      listeners.accept(event);
    } catch (RuntimeException e) {
      log.warn("A listener for {} failed.", event.getClass().getSimpleName(), e);
    }
  }
}
