package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.memory.MemoryStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The configured store, and the one in memory that stands in for it. */
public final class Stores implements AutoCloseable {

  /** Null if {@link #memory} is the configured store. */
  private final @Nullable StoreGuard remote;

  private final MemoryStore memory;

  public Stores(@Nullable StoreGuard remote, MemoryStore memory) {
    this.remote = remote;
    this.memory = memory;
  }

  boolean isRemote() {
    return remote != null;
  }

  /** Returns the verdicts from where a source's counts are kept, or null if that store fails. */
  @Nullable List<Verdict> decide(List<Check> checks, Source source) {
    return decide(checks, source, null);
  }

  @Nullable List<Verdict> decide(List<Check> checks, Source source, @Nullable Grace grace) {
    return remote == null || source == Source.FALLBACK
        ? memory.decideNow(checks)
        : remote.decide(checks, grace);
  }

  /** As {@link #decide}, but returns at once, with a way to wait for the end. */
  StoreGuard.Pending send(List<Check> checks, Source source, boolean repeatable) {
    if (checks.isEmpty()) {
      return StoreGuard.Pending.NOTHING;
    } else if (remote == null || source == Source.FALLBACK) {
      memory.decideNow(checks);
      return StoreGuard.Pending.NOTHING;
    }
    return remote.send(checks, repeatable);
  }

  /** Asks the remote store without blocking. The callback gets null if it fails. */
  StoreGuard.Pending askLater(List<Check> checks, Consumer<@Nullable List<Verdict>> then) {
    return requireNonNull(remote).askLater(checks, then);
  }

  boolean isDown(Subject subject) {
    return remote != null && remote.isDown(remote.shardOf(subject));
  }

  void cover(List<Limit> inUse) {
    if (remote != null) {
      remote.cover(inUse);
    }
  }

  void warmUp() {
    if (remote != null) {
      remote.warmUp();
    }
  }

  Verdict decideInMemory(Check check) {
    return memory.decideNow(check);
  }

  // The next four are for operators: they block, and throw a StoreException if the store fails.

  List<Verdict> insist(List<Check> checks) {
    return call(store -> store.decide(checks));
  }

  void erase(List<Counter> counters, Subject subject) {
    var unused = call(store -> store.erase(counters, subject).thenApply(erased -> true));
  }

  Boards.Page read(Boards.Board board, Boards.Page known) {
    return call(store -> store.boards().read(board, known));
  }

  Boards.Page post(Boards.Board board, Boards.Note note) {
    return call(store -> store.boards().post(board, note));
  }

  boolean boardsAreUp() {
    return remote == null || !remote.isDown(0);
  }

  /** Erases what outages have left of a key, so that the next does not bring it back. */
  void eraseFallback(List<Counter> counters, String reference) {
    if (remote != null) {
      memory.eraseReferenced(counters, reference);
    }
  }

  void clearMemory() {
    memory.clear();
  }

  private <T> T call(Function<Store, CompletableFuture<T>> call) {
    return remote == null ? call.apply(memory).join() : remote.insist(call);
  }

  /** Returns the outage that has put the failure policies in force, or null. */
  public @Nullable Outage outage() {
    return remote == null ? null : remote.outage();
  }

  int shardOf(Subject subject) {
    return remote == null ? 0 : remote.shardOf(subject);
  }

  @Override
  public void close() {
    if (remote != null) {
      remote.close();
    }
  }
}
