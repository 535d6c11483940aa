package dev.ratelimit.policy;

/** How closely a node's decisions follow the shared count in Redis. */
public enum Consistency {
  /** Redis decides every request. */
  EXACT,
  /** Far from the limit, a node pays for a block of permits and spends it by itself. */
  LEASED,
  /** A node spends its share of what remains, and pays in the background. */
  ASYNC
}
