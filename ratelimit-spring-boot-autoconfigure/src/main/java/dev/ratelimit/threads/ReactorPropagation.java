package dev.ratelimit.threads;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;

/**
 * Carries the request through Reactor where Spring does not. Loaded only where Reactor is present.
 */
public final class ReactorPropagation {

  private ReactorPropagation() {}

  /**
   * Makes Reactor bind the request to each thread that it runs on, unless Spring can run
   * coroutines. It would then put all thread-locals into flows, which restore them on the wrong
   * thread.
   */
  public static void enableAutomaticPropagation() {
    if (!ResultKind.COROUTINES_PRESENT) {
      Hooks.enableAutomaticContextPropagation();
    }
  }

  /** Returns the publisher with this request in its context, unless its subscriber has one. */
  public static <T> Flux<T> within(@Nullable RequestScope scope, Flux<T> work) {
    return scope == null
        ? work
        : work.contextWrite(
            context ->
                context.hasKey(RequestScope.KEY) ? context : context.put(RequestScope.KEY, scope));
  }
}
