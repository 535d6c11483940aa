package dev.ratelimit.store.redis.connection;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.support.Daemons;
import dev.ratelimit.support.Scheduler;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One {@link Link} for each server that has been asked. */
public final class Links {
  /** Far more than are in use at once; a Cluster's addresses can change for years. */
  private static final int MAX_LINKS = 256;

  private final Dialer dialer;
  private final EvictionMonitor evictionMonitor =
      new EvictionMonitor(Scheduler.onThread("ratelimit-eviction-"));

  /** A link dials once at a time, so there is at most a thread for each. */
  private final ExecutorService dialing =
      Executors.newCachedThreadPool(Daemons.named("ratelimit-connect-"));

  private final Cache<Address, Link> links =
      Caffeine.newBuilder()
          .maximumSize(MAX_LINKS)
          .executor(Runnable::run)
          .<Address, Link>removalListener((address, link, cause) -> requireNonNull(link).close())
          .build();

  public Links(Dialer dialer) {
    this.dialer = dialer;
  }

  Link to(Address server) {
    return link(server, () -> IdentifiedConnection.of(evictionMonitor.watch(dialer.dial(server))));
  }

  Link toSentinel(Address sentinel) {
    return link(sentinel, () -> dialer.dialSentinel(sentinel));
  }

  @Nullable String evictionPolicy() {
    return evictionMonitor.policy();
  }

  void close() {
    evictionMonitor.close();
    dialing.shutdownNow();
    dialer.close();
    links.invalidateAll();
  }

  private Link link(Address address, Supplier<Connection> dial) {
    return links.get(address, unused -> new Link(dial, dialing));
  }
}
