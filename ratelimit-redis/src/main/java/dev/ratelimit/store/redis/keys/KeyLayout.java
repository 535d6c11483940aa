package dev.ratelimit.store.redis.keys;

/** How keys are named and sent, so that all keys of a script call are on one server. */
public enum KeyLayout {
  /** For one server: no hash tags. */
  UNTAGGED,

  /**
   * For a Redis that refuses keys of several slots: each key has one of the {@link ClusterTags}.
   */
  TAGGED,

  /**
   * For a proxy that routes a script by its first key. The keys are those of {@link #TAGGED}, and
   * each call starts with a fixed routing key for its tag, since the proxy may ignore hash tags.
   * Nothing is stored under a routing key, so a Cluster would refuse such a call while its slot
   * moves.
   */
  ROUTED
}
