package dev.ratelimit.threads;

import static java.util.Objects.requireNonNull;

import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;

/** Changes how Spring turns a Kotlin {@link Flow} into a Flux. Loaded only where it can. */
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
   * Merely because the starter brings the library for context propagation, Spring would put all
   * thread-locals into the flow, which restores them on the wrong thread. So that is left to
   * applications that ask for it.
   */
  private static Flux<?> toFlux(Flow<?> flow) {
    return Hooks.isAutomaticContextPropagationEnabled()
        ? Flux.from(SPRING_ADAPTER.toPublisher(flow))
        : ReactorFlowKt.asFlux(flow);
  }
}
