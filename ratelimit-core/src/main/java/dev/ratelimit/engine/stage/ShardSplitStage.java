package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Store;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Splits a request whose counts are in several shards, since no atomic step spans two. */
public record ShardSplitStage(Stage next, Store store, AllOrNone allOrNone) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    for (int i = 1; i < charges.size(); i++) {
      if (shardOf(charges.get(i)) != shardOf(charges.get(0))) {
        return allOrNone.inTurn(byShard(charges), options);
      }
    }
    return next.charge(charges, options);
  }

  /**
   * Groups the charges by shard, with shared counts last. A caller that its own limit refuses then
   * never uses a shared allowance, even briefly.
   */
  private List<AllOrNone.Part> byShard(List<Charge> charges) {
    return charges.stream()
        .sorted(Comparator.comparing(charge -> charge.limitKey().kind().isShared()))
        .collect(Collectors.groupingBy(this::shardOf, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .<AllOrNone.Part>map(group -> options -> next.charge(group, options))
        .toList();
  }

  private int shardOf(Charge charge) {
    return store.shardOf(charge.limitKey());
  }
}
