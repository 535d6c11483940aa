package dev.ratelimit.engine.outage;

/** Is notified of the outcome of each replay after an outage. It must not block. */
public interface ReplayListener {
  /** What became of one count's update. */
  enum Outcome {
    /** Redis has taken what this node counted alone. */
    CHARGED,
    /** A quota or a ban that Redis had lost is back. */
    RESTORED,
    /** Redis did not answer, so it may or may not have the update. It is not sent again. */
    UNCONFIRMED
  }

  default void replayed(Outcome outcome) {}
}
