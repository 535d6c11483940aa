package dev.ratelimit.engine;

/** Where a decision was made. */
public enum Source {
  /** In the configured store. */
  STORE,
  /**
   * On this node, without asking the store: a lease, a remembered refusal, unlimited or blocked.
   */
  LOCAL,
  /** By the policy's {@link OnStoreFailure}. */
  FALLBACK
}
