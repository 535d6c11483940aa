package dev.ratelimit.store.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.support.Daemons;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends calls to the master that most sentinels name. It needs a majority, because a sentinel that
 * is partitioned together with the old master never learns of the new one. It polls continuously,
 * because after a failover the old master accepts writes for some seconds and then discards them.
 */
public final class SentinelRouter implements Router {
  private static final long POLL_MILLIS = 250;

  private final Links links;

  private final List<Address> sentinels;
  private final String masterName;
  private final ScheduledExecutorService poller = Daemons.scheduler("ratelimit-sentinel-");
  private final AtomicBoolean polling = new AtomicBoolean();
  private volatile CompletableFuture<Address> master = new CompletableFuture<>();

  // These three are used on the poller's thread alone.
  private final Map<Address, Address> votes = new HashMap<>();
  private final Set<Address> silent = new HashSet<>();
  private @Nullable Address chosen;

  public SentinelRouter(Links links, List<Address> sentinels, String masterName) {
    this.links = links;

    this.sentinels = sentinels;
    this.masterName = masterName;
  }

  @Override
  public CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call) {
    if (!polling.get() && !polling.getAndSet(true)) {
      sentinels.forEach(sentinel -> poller.execute(() -> poll(sentinel)));
    }
    return master.thenCompose(address -> links.to(address).run(call, false));
  }

  @Override
  public @Nullable String evictionPolicy() {
    return links.evictionPolicy();
  }

  @Override
  public void close() {
    poller.shutdownNow();
    links.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback handles every failure.
  private void poll(Address sentinel) {
    links
        .toSentinel(sentinel)
        .send(
            Connection.Command.SENTINEL,
            "get-master-addr-by-name".getBytes(UTF_8),
            masterName.getBytes(UTF_8))
        .thenApply(reply -> read(sentinel, reply))
        .whenCompleteAsync(
            (named, failure) -> {
              poller.schedule(() -> poll(sentinel), POLL_MILLIS, TimeUnit.MILLISECONDS);
              if (failure == null) {
                votes.put(sentinel, named);
                followMajority();
              } else {
                lose(sentinel, failure);
              }
            },
            poller);
  }

  /** In a tie, the master in use stays. */
  private void followMajority() {
    for (Address named : votes.values()) {
      if (Collections.frequency(votes.values(), named)
          > Collections.frequency(votes.values(), chosen)) {
        chosen = named;
        if (!master.complete(named)) {
          master = CompletableFuture.completedFuture(named);
        }
      }
    }
  }

  /** If no sentinel answers, the last known master stays in use. */
  private void lose(Address sentinel, Throwable failure) {
    votes.remove(sentinel);
    silent.add(sentinel);
    if (silent.size() == sentinels.size()) {
      master.completeExceptionally(failure);
    }
  }

  private Address read(Address sentinel, List<Object> reply) {
    if (reply.size() != 2) {
      throw new IllegalStateException(
          "The sentinel at " + sentinel + " knows no master '" + masterName + "'");
    }
    return new Address(
        new String((byte[]) reply.get(0), UTF_8),
        Integer.parseInt(new String((byte[]) reply.get(1), UTF_8)));
  }
}
