package dev.ratelimit.engine;

/** Where a decision was made. */
public enum DecisionSource {
  /** In the configured store. */
  STORE,
  /** On this node, without asking the store: a lease, a cached rejection, unlimited or blocked. */
  LOCAL,
  /** By the policy's {@code on-store-failure}. */
  FALLBACK
}
