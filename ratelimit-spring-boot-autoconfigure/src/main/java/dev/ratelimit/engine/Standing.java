package dev.ratelimit.engine;

/** What {@code ratelimit.exempt} and {@code ratelimit.blocked} say of a client. */
public enum Standing {
  ORDINARY,
  EXEMPT,
  BLOCKED;

  public static Standing of(boolean exempt, boolean blocked) {
    return blocked ? BLOCKED : exempt ? EXEMPT : ORDINARY;
  }

  /** Returns the standing of a client to whom both apply. */
  public Standing and(Standing other) {
    return this == BLOCKED || other == ORDINARY ? this : other;
  }
}
