package dev.ratelimit.threads;

import static java.util.Objects.requireNonNull;

import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;

/**
 * Changes how Spring turns a Kotlin {@link Flow} into a Flux. Loaded only where coroutines are
 * present.
 */
public final class KotlinFlows {

  private static final ReactiveAdapter SPRING_ADAPTER =
      requireNonNull(new ReactiveAdapterRegistry().getAdapter(Flow.class));

  private KotlinFlows() {}

  /** Gives each flow the request in its context, as Spring MVC does only for a Mono or a Flux. */
  public static void adaptIn(ReactiveAdapterRegistry registry) {
    registry.registerReactiveTypeOverride(
        SPRING_ADAPTER.getDescriptor(),
        flow -> ReactorPropagation.within(RequestScope.capture(), toFlux((Flow<?>) flow)),
        SPRING_ADAPTER::fromPublisher);
  }

  /**
   * Converts a flow. The starter brings the context propagation library, so Spring would put all
   * thread-locals into the flow, which restores them on the wrong thread. Spring's adapter is
   * therefore used only if the application has enabled automatic propagation.
   */
  private static Flux<?> toFlux(Flow<?> flow) {
    return Hooks.isAutomaticContextPropagationEnabled()
        ? Flux.from(SPRING_ADAPTER.toPublisher(flow))
        : ReactorFlowKt.asFlux(flow);
  }
}
