package dev.ratelimit.engine;

/** How a policy enforces its rates. */
public enum Algorithm {
  /** Refills evenly, and lets an idle caller spend a whole bucket at once. */
  TOKEN_BUCKET
}
