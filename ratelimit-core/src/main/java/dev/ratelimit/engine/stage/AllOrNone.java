package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Adjustments;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.support.Futures;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Decides a request in several parts, as if it were one. */
public final class AllOrNone {

  /** Decides some of the charges, all or none. */
  @FunctionalInterface
  public interface Part {
    CompletableFuture<List<ChargeResult>> charge(AcquireOptions options);
  }

  private final Adjustments adjustments;

  public AllOrNone(Adjustments adjustments) {
    this.adjustments = adjustments;
  }

  /**
   * Spends the parts in turn. If one is refused, the earlier ones are rolled back. The later ones
   * are then only peeked at, since their waits may be longer.
   */
  public CompletableFuture<List<ChargeResult>> inTurn(List<Part> parts, AcquireOptions options) {
    return from(parts.iterator(), options, new ArrayList<>());
  }

  private CompletableFuture<List<ChargeResult>> from(
      Iterator<Part> parts, AcquireOptions options, List<ChargeResult> results) {
    if (!parts.hasNext()) {
      return CompletableFuture.completedFuture(results);
    }
    return Futures.then(
        parts.next().charge(options),
        latest -> {
          boolean firstRefusal = options.spends() && !ChargeResult.allFit(latest);
          CompletableFuture<Void> undone =
              firstRefusal ? adjustments.rollBack(results) : Futures.DONE;
          // A shard that is down must not turn an earlier part's refusal into its own.
          boolean refused = !ChargeResult.allFit(results);
          latest.stream().filter(result -> result.isCounted() || !refused).forEach(results::add);
          return Futures.then(
              undone, done -> from(parts, firstRefusal ? options.peeking() : options, results));
        });
  }
}
