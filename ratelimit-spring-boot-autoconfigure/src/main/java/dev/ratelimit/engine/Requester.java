package dev.ratelimit.engine;

import dev.ratelimit.store.Subject;
import org.jspecify.annotations.Nullable;

/** On whose behalf an annotated method is called: a web request, or nobody in particular. */
public interface Requester {

  /** Finds the web request that the current thread is serving. */
  @FunctionalInterface
  interface Finder {
    /** For an application without web requests. */
    Finder NONE = () -> null;

    @Nullable Requester current();

    /** Returns whether requests travel in Reactor's context, and so belong to no thread. */
    default boolean isReactive() {
      return false;
    }
  }

  /** Returns what the request has been charged, or null if there is no request. */
  @Nullable Tab tab();

  /** Returns whom the policy counts for this requester. */
  Subject subject(Policy policy);

  @Nullable String tier();

  Standing standing();
}
