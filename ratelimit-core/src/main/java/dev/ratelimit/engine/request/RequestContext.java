package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;
import org.jspecify.annotations.Nullable;

/** The context in which an annotated method is called: a web request, or none. */
public interface RequestContext {

  /** Finds the web request that the current thread is serving. */
  @FunctionalInterface
  interface Finder {

    @Nullable RequestContext current();
  }

  /** Returns what the request has been charged, or null if there is no request. */
  @Nullable RequestAccount account();

  /** Returns the key that the policy counts this request by. */
  LimitKey limitKey(Policy policy);

  /** Returns the caller's tier and contract. It may block. */
  Terms terms();

  @Nullable String tier();

  Access access();

  /** Returns whether the current thread is in the middle of finding out who is calling. */
  default boolean isIdentifying() {
    return false;
  }

  /** Writes the current usage to the response headers. Call it on one of the request's threads. */
  default void reportUsage() {}
}
