package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of a request's charges.
 *
 * @param answers those that a count is behind
 * @param payments one for each answer, if the request was allowed on {@link Terms#holdsPermits}
 * @param shadowRefusal a shadow policy that would have refused it
 */
record Ruling(
    Nearest nearest, List<Answer> answers, List<Payment> payments, @Nullable Policy shadowRefusal) {

  Ruling(Nearest nearest, List<Answer> answers, List<Payment> payments) {
    this(nearest, answers, payments, null);
  }

  Decision decision() {
    return nearest.decision();
  }

  boolean allowed() {
    return decision().allowed();
  }
}
