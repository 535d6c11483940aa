package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Verdict;

/**
 * How a request is to be decided.
 *
 * @param holdsPermits whether somebody will release its concurrency permits
 * @param patienceMicros the longest that it waits for a leaky bucket's slot
 */
record Terms(Check.Action action, boolean holdsPermits, long patienceMicros) {

  static final Terms PEEK = new Terms(Check.Action.PEEK, false, Verdict.NEVER);
  static final Terms SPEND = new Terms(Check.Action.SPEND, false, Verdict.NEVER);
  static final Terms HOLD = new Terms(Check.Action.SPEND, true, Verdict.NEVER);

  Terms looking() {
    return new Terms(Check.Action.PEEK, false, patienceMicros);
  }

  Terms within(long micros) {
    return new Terms(action, holdsPermits, Math.min(micros, Verdict.NEVER - 1));
  }

  /** Returns whether a refusal is final: neither a look, nor one try of a caller that waits. */
  boolean refusalIsFinal() {
    return action == Check.Action.SPEND && patienceMicros == Verdict.NEVER;
  }
}
