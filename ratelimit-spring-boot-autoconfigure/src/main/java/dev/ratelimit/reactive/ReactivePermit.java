package dev.ratelimit.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import reactor.core.publisher.Mono;

/**
 * An allowed charge whose cost can still be corrected. It is the reactive form of {@link Permit}.
 */
public interface ReactivePermit {

  /** Returns the decision that was made when the permit was acquired. */
  Decision decision();

  /**
   * Replaces the acquired cost with the true total, once the result is subscribed to. See {@link
   * Permit#settle}.
   */
  Mono<Void> settle(long cost);
}
