package dev.ratelimit.engine;

/** Whether a payment is given back. */
public enum Refund {
  NONE,
  /** The work was done but does not count. A leaky bucket's slot has been used all the same. */
  UNCOUNTED,
  /** The work was not done. */
  UNUSED
}
