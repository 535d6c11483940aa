package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * How a request is to be decided.
 *
 * @param holdsPermits whether somebody will release its concurrency permits
 * @param patienceMicros the longest that it waits for a leaky bucket's slot
 * @param grace null if the request asks the store only once
 */
record Terms(
    Check.Action action, boolean holdsPermits, long patienceMicros, @Nullable Grace grace) {

  static final Terms PEEK = new Terms(Check.Action.PEEK, false, Verdict.NEVER, null);
  static final Terms SPEND = new Terms(Check.Action.SPEND, false, Verdict.NEVER, null);
  static final Terms HOLD = new Terms(Check.Action.SPEND, true, Verdict.NEVER, null);

  /** Returns the terms for all charges of one web request or annotated call. */
  static Terms ofOneRequest() {
    return new Terms(Check.Action.SPEND, true, Verdict.NEVER, new Grace());
  }

  Terms looking() {
    return new Terms(Check.Action.PEEK, false, patienceMicros, grace);
  }

  /** Returns the terms of a caller that tries once. */
  Terms withoutWaiting() {
    return new Terms(action, holdsPermits, Verdict.NEVER, grace);
  }

  Terms within(long micros) {
    return new Terms(action, holdsPermits, Math.min(micros, Verdict.NEVER - 1), grace);
  }

  /** Returns whether a refusal is final: neither a look, nor one try of a caller that waits. */
  boolean refusalIsFinal() {
    return action == Check.Action.SPEND && patienceMicros == Verdict.NEVER;
  }
}
