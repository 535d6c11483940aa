package dev.ratelimit.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import reactor.core.publisher.Mono;

/** An allowed charge whose cost can be corrected, as {@link Permit} is for blocking code. */
public interface ReactivePermit {

  /** Returns the decision that was made when it was acquired. */
  Decision decision();

  /** Sets the cost in all, once subscribed to. See {@link Permit#settle}. */
  Mono<Void> settle(long cost);
}
