package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Daemons;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/**
 * Sends calls to the master that the sentinels name. It keeps asking them, since after a failover
 * the old master goes on taking writes for some seconds, and then drops them.
 */
final class SentinelRouter implements Router {
  private static final long POLL_MILLIS = 250;

  private final Links links;
  private final RedisSentinelConfiguration settings;
  private final List<Address> sentinels;
  private final String masterName;
  private final ScheduledExecutorService poller = Daemons.scheduler("ratelimit-sentinel-");
  private final AtomicBoolean polling = new AtomicBoolean();
  private volatile CompletableFuture<Address> master = new CompletableFuture<>();

  /** Set by a failed call: the sentinel in use may be cut off from the others, and out of date. */
  private final AtomicBoolean doubted = new AtomicBoolean();

  /** Used by the poller alone. */
  private int inUse;

  SentinelRouter(Links links, RedisSentinelConfiguration settings) {
    this.links = links;
    this.settings = settings;
    this.sentinels = Address.of(settings.getSentinels());
    this.masterName = requireNonNull(requireNonNull(settings.getMaster()).getName());
  }

  @Override
  public CompletableFuture<byte[]> run(int shard, Supplier<byte[][]> call) {
    if (!polling.get() && !polling.getAndSet(true)) {
      var unused = poller.scheduleWithFixedDelay(this::poll, 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }
    return master
        .thenCompose(address -> links.to(address).run(call, false))
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                doubted.set(true);
              }
            });
  }

  @Override
  public void close() {
    poller.shutdownNow();
    links.close();
  }

  /** If no sentinel answers, the last known master stays in use. */
  private void poll() {
    int first = inUse + (doubted.getAndSet(false) ? 1 : 0);
    RuntimeException failure = new IllegalStateException("No sentinel is configured");
    for (int i = 0; i < sentinels.size(); i++) {
      inUse = (first + i) % sentinels.size();
      try {
        Address named = ask(sentinels.get(inUse));
        if (!master.complete(named)) {
          master = CompletableFuture.completedFuture(named);
        }
        return;
      } catch (RuntimeException e) {
        failure = e;
      }
    }
    master.completeExceptionally(failure);
  }

  private Address ask(Address sentinel) {
    List<Object> reply =
        links
            .toSentinel(sentinel, settings)
            .send(
                Connection.Command.SENTINEL,
                "get-master-addr-by-name".getBytes(UTF_8),
                masterName.getBytes(UTF_8))
            .join();
    if (reply.size() != 2) {
      throw new IllegalStateException(
          "The sentinel at " + sentinel + " knows no master '" + masterName + "'");
    }
    return new Address(
        new String((byte[]) reply.get(0), UTF_8),
        Integer.parseInt(new String((byte[]) reply.get(1), UTF_8)));
  }
}
