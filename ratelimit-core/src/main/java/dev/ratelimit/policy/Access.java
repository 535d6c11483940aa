package dev.ratelimit.policy;

/** Whether a client is listed in {@code ratelimit.exempt} or {@code ratelimit.blocked}. */
public enum Access {
  ORDINARY,
  EXEMPT,
  BLOCKED;

  public static Access of(boolean exempt, boolean blocked) {
    return blocked ? BLOCKED : exempt ? EXEMPT : ORDINARY;
  }

  /** Combines two results for one client. Blocked takes precedence over exempt. */
  public Access and(Access other) {
    return this == BLOCKED || other == ORDINARY ? this : other;
  }
}
