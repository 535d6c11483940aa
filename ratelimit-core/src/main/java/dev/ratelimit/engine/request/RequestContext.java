package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;
import org.jspecify.annotations.Nullable;

/** On whose behalf an annotated method is called: a web request, or nobody in particular. */
public interface RequestContext {

  /** Finds the web request that the current thread is serving. */
  @FunctionalInterface
  interface Finder {

    @Nullable RequestContext current();
  }

  /** Returns what the request has been charged, or null if there is no request. */
  @Nullable RequestAccount account();

  /** Returns whom the policy counts for this request. */
  LimitKey limitKey(Policy policy);

  /** Returns the caller's tier and contract. It may block. */
  Terms terms();

  @Nullable String tier();

  Access access();

  /** Returns whether the current thread is in the middle of finding out who is calling. */
  default boolean isIdentifying() {
    return false;
  }

  /** Puts what the account now shows into the response. Call it on one of the request's threads. */
  default void reportUsage() {}
}
