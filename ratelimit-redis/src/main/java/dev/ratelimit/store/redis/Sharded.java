package dev.ratelimit.store.redis;

/** Whether the keys in Redis need hash tags. */
public enum Sharded {
  /** Each node finds out when it connects. */
  AUTO,
  /** Keys have hash tags, even on a single server. */
  TRUE,
  /** Keys have no hash tags, and nothing is tested. */
  FALSE
}
