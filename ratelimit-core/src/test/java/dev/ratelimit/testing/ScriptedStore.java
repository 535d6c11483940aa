package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Stands in for Redis: it counts in memory, and answers, fails or keeps silent as the test says.
 */
public final class ScriptedStore implements Store {

  private final MemoryStore counts;
  private final int shards;
  private final List<Runnable> heldReplies = new ArrayList<>();
  private boolean holding;
  private StoreException.Reason failure;
  private long lagNanos;
  private int calls;
  private long serverId;
  private boolean frozen;
  private final List<StoreCall> unread = new ArrayList<>();

  public ScriptedStore(MicroClock clock, int shards) {
    this.counts = new MemoryStore(clock, 1_000_000);
    this.shards = shards;
  }

  /** From now on calls are counted, but their replies wait for {@link #answer}. */
  public void holdReplies() {
    holding = true;
  }

  public void failWith(StoreException.Reason reason) {
    failure = reason;
  }

  /** From now on calls are not run. After {@link #answer}, they turn out to have come too late. */
  public void freeze() {
    frozen = true;
  }

  /** Loses all data, as an operator's flush does. */
  public void flush() {
    counts.clear();
  }

  /** Loses all data and the connections. */
  public void restartEmpty() {
    flush();
    serverId++;
  }

  @Override
  public long serverId(int shard) {
    return serverId;
  }

  /** Sends the replies that wait, and answers later calls at once. */
  public void answer() {
    frozen = false;
    unread.forEach(StoreCall::dropped);
    unread.clear();
    holding = false;
    failure = null;
    List<Runnable> replies = List.copyOf(heldReplies);
    heldReplies.clear();
    replies.forEach(Runnable::run);
  }

  public void lagBy(Duration lag) {
    lagNanos = lag.toNanos();
  }

  public int calls() {
    return calls;
  }

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    calls++;
    assertThat(checks.stream().map(check -> shardOf(check.limitKey())).distinct())
        .as("one shard")
        .hasSize(1);
    if (failure != null) {
      return CompletableFuture.failedFuture(StoreException.notRun(failure, "scripted", null));
    }
    StoreCall reply = new StoreCall();
    if (frozen) {
      unread.add(reply);
      return reply;
    }
    List<CheckResult> results = counts.decideNow(checks);
    if (holding) {
      heldReplies.add(() -> reply.complete(results));
    } else {
      reply.complete(results);
    }
    return reply;
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return counts.erase(counters, limitKey);
  }

  @Override
  public SharedRecords sharedRecords() {
    return counts.sharedRecords();
  }

  @Override
  public int shardCount() {
    return shards;
  }

  /** The keys "a" and "b" are in different shards, if there are two. */
  @Override
  public int shardOf(LimitKey limitKey) {
    return Math.floorMod(limitKey.id().hashCode(), shards);
  }

  @Override
  public long lagNanos() {
    return lagNanos;
  }
}
