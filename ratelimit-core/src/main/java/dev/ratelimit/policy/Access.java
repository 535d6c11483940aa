package dev.ratelimit.policy;

/** What {@code ratelimit.exempt} and {@code ratelimit.blocked} say of a client. */
public enum Access {
  ORDINARY,
  EXEMPT,
  BLOCKED;

  public static Access of(boolean exempt, boolean blocked) {
    return blocked ? BLOCKED : exempt ? EXEMPT : ORDINARY;
  }

  /** Returns the access of a client to whom both apply. */
  public Access and(Access other) {
    return this == BLOCKED || other == ORDINARY ? this : other;
  }
}
