package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.engine.Stores;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Logs each refusal by a policy that has a ban rule, and bans the key when the log is full. A ban
 * in force is found by the store, with the charge's other checks.
 */
public record BanStage(Stage next, Stores stores, DecisionListener listener) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    return options.refusalIsFinal()
            && Lists.any(charges, charge -> charge.policy().banCounters() != null)
        ? Futures.then(next.charge(charges, options), this::logRefusals)
        : next.charge(charges, options);
  }

  private CompletableFuture<List<ChargeResult>> logRefusals(List<ChargeResult> results) {
    List<CompletableFuture<ChargeResult>> logged =
        results.stream().map(this::logIfRefused).toList();
    return Futures.all(logged)
        .thenApply(done -> logged.stream().map(CompletableFuture::join).toList());
  }

  private CompletableFuture<ChargeResult> logIfRefused(ChargeResult result) {
    BanRule.Counters counters = result.charge().policy().banCounters();
    if (counters == null || result.banMicros() > 0 || !isOverALimit(result)) {
      return CompletableFuture.completedFuture(result);
    }
    return spend(counters.refusals(), result)
        .thenCompose(
            log ->
                log.remaining() > 0
                    ? CompletableFuture.completedFuture(result)
                    : spend(counters.banned(), result).thenApply(ban -> banned(result, ban)))
        .exceptionally(storeFailure -> result);
  }

  private ChargeResult banned(ChargeResult refusal, CheckResult ban) {
    listener.onAdjustment(refusal.charge());
    // Of the requests that race to ban a key, one finds it not banned yet.
    if (ban.fits()) {
      listener.onBan(refusal.charge(), ban.resetMicros());
    }
    return refusal.bannedFor(ban.resetMicros());
  }

  private CompletableFuture<CheckResult> spend(Counter counter, ChargeResult refusal) {
    return stores
        .of(refusal.source())
        .decide(List.of(new Check(counter, refusal.charge().limitKey(), 1)))
        .thenApply(checks -> checks.get(0));
  }

  /**
   * An async node also refuses requests that only exceed its own share. Those do not count towards
   * a ban.
   */
  private static boolean isOverALimit(ChargeResult result) {
    return result.checks().stream()
        .anyMatch(check -> !check.fits() && check.remaining() < result.charge().cost());
  }
}
