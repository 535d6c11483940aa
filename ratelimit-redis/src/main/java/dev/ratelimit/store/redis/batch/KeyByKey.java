package dev.ratelimit.store.redis.batch;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Decides a request one key at a time, and refunds the earlier keys if a later one refuses. This is
 * needed while a Cluster migrates a slot. The Cluster then refuses any call with several keys
 * unless all of them exist on one node, and a new caller's keys do not exist yet.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in the request's answer.
public final class KeyByKey {
  /**
   * The receipt by which {@code quota.lua} reports that it charged nothing, because it needs the
   * closed period's key.
   */
  private static final long NEEDS_CLOSED_KEY = -1;

  private final List<Check> checks;
  private final CompletableFuture<List<CheckResult>> result;
  private final Function<List<Check>, CompletableFuture<List<CheckResult>>> store;
  private final List<CheckResult> results = new ArrayList<>();

  /** How many keys fitted before the first that did not. */
  private int fitted;

  public KeyByKey(
      List<Check> checks,
      CompletableFuture<List<CheckResult>> result,
      Function<List<Check>, CompletableFuture<List<CheckResult>>> store) {
    this.checks = checks;
    this.result = result;
    this.store = store;
  }

  public void proceed() {
    if (fitted == checks.size()) {
      result.complete(results);
    } else if (results.size() == checks.size() || result.isDone()) {
      giveBack().whenComplete((unused, lost) -> result.complete(results));
    } else {
      ask(checks.get(results.size()));
    }
  }

  private void ask(Check check) {
    boolean refused = fitted < results.size();
    CompletableFuture<List<CheckResult>> answer =
        store.apply(
            List.of(
                with(
                    check,
                    refused ? Check.Action.PEEK : check.action(),
                    check.cost(),
                    check.token())));
    result.whenComplete((unused, givenUp) -> answer.cancel(false));
    answer.whenComplete(
        (one, failure) -> {
          if (failure != null) {
            result.completeExceptionally(failure);
          } else if (one.get(0).receipt() == NEEDS_CLOSED_KEY) {
            result.completeExceptionally(
                StoreException.notRun(
                    StoreException.Reason.CLUSTER,
                    "a quota's closed period cannot be reached while its slot is being moved",
                    null));
          } else {
            results.add(one.get(0));
            fitted += !refused && one.get(0).fits() ? 1 : 0;
          }
          proceed();
        });
  }

  private CompletableFuture<Void> giveBack() {
    return Futures.all(
        IntStream.range(0, fitted)
            .filter(i -> checks.get(i).action() == Check.Action.SPEND)
            .mapToObj(this::giveBack)
            .toList());
  }

  private CompletableFuture<Void> giveBack(int index) {
    Check spent = checks.get(index);
    return store
        .apply(
            List.of(with(spent, Check.Action.ADJUST, -spent.cost(), results.get(index).receipt())))
        .thenAccept(after -> results.set(index, after.get(0)));
  }

  private static Check with(Check check, Check.Action action, long cost, long token) {
    return new Check(check.counter().withoutClosedPeriod(), check.limitKey(), action, cost, token);
  }
}
