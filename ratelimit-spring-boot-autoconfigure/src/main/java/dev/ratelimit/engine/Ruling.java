package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import java.util.List;

/**
 * What became of a request's charges.
 *
 * @param answers those that a count is behind
 * @param payments one for each answer, if the request was allowed on {@link Terms#holdsPermits}
 */
record Ruling(Nearest nearest, List<Answer> answers, List<Payment> payments) {

  Decision decision() {
    return nearest.decision();
  }

  boolean allowed() {
    return decision().allowed();
  }
}
