package dev.ratelimit.engine.outbound;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Stores;
import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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

  /**
   * Separate from the queue for incoming requests, which closes while requests in progress may
   * still make calls.
   */
  final WaitQueue waits;

  private final AtomicLong calls = new AtomicLong();
  private final Cache<ClientKey, RecentResponses> responses =
      Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

  private volatile List<OutboundClient> clients = List.of();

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

  /** Sets the clients in force, and tells the listener of each before its first call. */
  public void switchTo(List<OutboundClient> next) {
    next.forEach(client -> listener.clientConfigured(client.name(), this::waiting));
    clients = List.copyOf(next);
  }

  /**
   * Reads the counts of each client with the global key, and spends nothing. That updates this
   * node's copy, from which an outage carries on, even if the node makes no calls.
   */
  public CompletableFuture<?> refreshCounts() {
    return Futures.all(
        clients.stream()
            .filter(client -> client.policy().behavior().key().equals(KeyPart.GLOBAL))
            .map(client -> client.charge(header -> null).costing(0, 0))
            .map(charge -> engine.reserve(List.of(charge), AcquireOptions.PEEK))
            .toList());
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
