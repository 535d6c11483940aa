package dev.ratelimit.store.redis.connection;

import dev.ratelimit.store.redis.keys.ClusterTags;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds each shard's master, starting from the configured servers: one, a master and its replicas,
 * or some nodes of a Cluster. If a server cannot take a call, it tries another.
 *
 * <p>It keeps no map of a Cluster. Any node redirects a call to the slot's master, so there is
 * nothing to refresh, and a dead node delays only its own shards.
 */
public final class SeededRouter implements Router {
  private static final int MAX_REDIRECTS = 8;

  private final Links links;
  private final List<Address> seeds;
  private final AtomicReferenceArray<Address> masters;

  public SeededRouter(Links links, List<Address> seeds) {
    this.links = links;
    this.seeds = seeds;
    this.masters =
        new AtomicReferenceArray<>(
            Collections.nCopies(ClusterTags.COUNT, seeds.get(0)).toArray(Address[]::new));
  }

  @Override
  public CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call) {
    return new RoutedCall(shard, call).to(masters.get(shard), false);
  }

  @Override
  public @Nullable String evictionPolicy() {
    return links.evictionPolicy();
  }

  @Override
  public void close() {
    links.close();
  }

  /** One call, with the servers that it has tried and the redirects that it has followed. */
  private final class RoutedCall {
    private final int shard;
    private final Supplier<Script.Call> call;
    private final Map<Address, Throwable> failed = new HashMap<>(0);
    private int redirects;

    RoutedCall(int shard, Supplier<Script.Call> call) {
      this.shard = shard;
      this.call = call;
    }

    CompletableFuture<byte[]> to(Address server, boolean asking) {
      return links
          .to(server)
          .run(call, asking)
          .exceptionallyCompose(failure -> afterFailure(server, failure));
    }

    private CompletableFuture<byte[]> afterFailure(Address server, Throwable failure) {
      RedisErrors.Redirect redirect = RedisErrors.redirect(failure, server);
      if (redirect != null) {
        if (failed.containsKey(redirect.to()) || ++redirects > MAX_REDIRECTS) {
          return CompletableFuture.failedFuture(failed.getOrDefault(redirect.to(), failure));
        }
        return redirect.once() ? to(redirect.to(), true) : move(server, redirect.to());
      }
      failed.put(server, failure);
      List<Address> others = RedisErrors.canTryAnotherServer(failure) ? untried() : List.of();
      return others.isEmpty()
          ? CompletableFuture.failedFuture(failure)
          : move(server, pick(others));
    }

    /** Another call may have found the master meanwhile. */
    private Address pick(List<Address> servers) {
      Address known = masters.get(shard);
      return servers.contains(known)
          ? known
          : servers.get(ThreadLocalRandom.current().nextInt(servers.size()));
    }

    /** A call that fails late must not undo what a later one has learnt. */
    private CompletableFuture<byte[]> move(Address from, Address server) {
      masters.updateAndGet(shard, known -> known.equals(from) ? server : known);
      return to(server, false);
    }

    private List<Address> untried() {
      return Stream.concat(
              seeds.stream(), IntStream.range(0, masters.length()).mapToObj(masters::get))
          .distinct()
          .filter(server -> !failed.containsKey(server))
          .toList();
    }
  }
}
