package dev.ratelimit.engine.outbound;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Stores;
import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Starts outbound calls, and holds what they share. The engine makes every decision. */
public final class OutboundLimiter {

  private static final int MAX_KEYS = 10_000;

  final Limiter engine;
  final Stores stores;
  final MicroClock clock;
  final Scheduler scheduler;
  final OutboundListener listener;
  final CallOrder order;

  /** Apart from that of incoming requests, which closes before the requests in progress end. */
  final WaitQueue waits;

  private final AtomicLong calls = new AtomicLong();
  private final Cache<ClientKey, RecentResponses> responses =
      Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

  public OutboundLimiter(
      Limiter engine,
      Stores stores,
      int maxWaiting,
      MicroClock clock,
      Scheduler scheduler,
      OutboundListener listener) {
    this.engine = engine;
    this.stores = stores;
    this.clock = clock;
    this.scheduler = scheduler;
    this.listener = listener;
    this.order = new CallOrder(scheduler);
    this.waits = new WaitQueue(maxWaiting, scheduler);
  }

  /** Tells the listener of a client before its first call. */
  public void announce(OutboundClient client) {
    listener.clientConfigured(client.name(), this::waiting);
  }

  /** Returns a call that has spent nothing yet. */
  public OutboundCall call(
      OutboundClient client, Function<String, @Nullable String> requestHeaders) {
    return new OutboundCall(this, client, client.charge(requestHeaders), calls.incrementAndGet());
  }

  /** Returns how many calls are waiting on this node. */
  public int waiting() {
    return waits.size();
  }

  /** Forgets the backoffs. For tests. */
  public void clear() {
    responses.invalidateAll();
  }

  /** Fails the calls that wait, and those that would later. */
  public void close() {
    waits.close();
  }

  RecentResponses responsesFor(ClientKey key) {
    return responses.get(key, unused -> new RecentResponses(scheduler.nanoTime()));
  }
}
