package dev.ratelimit.server.envoy;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.policy.OnStoreFailure;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;

/** Says what a call is told when the store has not decided it by its deadline. */
final class LateAnswers {

  private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

  private final Counter count;

  LateAnswers(MeterRegistry meters) {
    this.count =
        Counter.builder("ratelimit.server.late")
            .description("gRPC calls that were answered before the store had decided")
            .register(meters);
  }

  /** Only a policy with {@code on-store-failure: deny} refuses. */
  List<ChargeResult> resultsFor(List<DescriptorCharges> descriptors) {
    count.increment();
    return descriptors.stream()
        .filter(descriptor -> descriptor.action().canRefuse())
        .flatMap(descriptor -> descriptor.charges().stream())
        .filter(
            charge ->
                charge.due() > 0
                    && !charge.allowance().counters().isEmpty()
                    && charge.policy().behavior().onStoreFailure() == OnStoreFailure.DENY)
        .map(
            charge ->
                ChargeResult.refusedUncounted(
                    charge,
                    DecisionSource.FALLBACK,
                    Decision.Outcome.STORE_UNAVAILABLE,
                    RETRY_AFTER))
        .toList();
  }
}
