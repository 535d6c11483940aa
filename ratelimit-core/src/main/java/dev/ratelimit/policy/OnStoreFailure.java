package dev.ratelimit.policy;

/** What a policy does while Redis does not answer. */
public enum OnStoreFailure {
  /** Each node enforces the whole limit by itself. */
  LOCAL,
  /** Everything passes. */
  ALLOW,
  /** Nothing passes; a web request gets 503. */
  DENY,
  /** Each node enforces its share of the limit, by the last known number of nodes. */
  SHARE
}
