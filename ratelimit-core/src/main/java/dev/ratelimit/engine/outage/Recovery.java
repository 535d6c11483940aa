package dev.ratelimit.engine.outage;

import dev.ratelimit.engine.Stores;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.memory.LocalCopy;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.Scheduler;
import java.util.List;

/** The parts that carry counts through an outage, put together. */
public final class Recovery {
  private final LocalCopy copy;
  private final DataLossDetector losses;
  private final Replay replay;
  private final Stores stores;
  private final Scheduler scheduler;

  /** Takes Redis behind its timeout and circuit breaker. */
  public Recovery(Store redis, MemoryStore memory, Scheduler scheduler, ReplayListener listener) {
    this.scheduler = scheduler;
    this.copy = memory.asCopy();
    this.losses = new DataLossDetector(redis, copy);
    this.replay = new Replay(redis, copy, losses, scheduler, listener);
    this.stores =
        new Stores(
            new RememberingStore(redis, memory, copy, losses, replay),
            new FallbackStore(memory, copy));
  }

  public Stores stores() {
    return stores;
  }

  public DataLossDetector losses() {
    return losses;
  }

  /** Notes that the memory store has counted these checks, and Redis has not. */
  public void replayLater(List<Check> checks) {
    copy.addUncharged(checks);
  }

  /** Returns how many counts Redis has yet to be told of. */
  public int pending() {
    return copy.backlogs();
  }

  public void start() {
    losses.start(scheduler);
    replay.start();
  }

  /** Sends what it can before the node stops. Blocks. */
  public void finish() {
    replay.finish();
  }
}
