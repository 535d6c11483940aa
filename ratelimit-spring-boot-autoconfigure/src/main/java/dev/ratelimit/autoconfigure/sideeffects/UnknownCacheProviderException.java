package dev.ratelimit.autoconfigure.sideeffects;

import java.util.Map;
import java.util.stream.Collectors;

/** Stops start-up when the application shows no cache provider, or several. */
final class UnknownCacheProviderException extends RuntimeException {

  private static final long serialVersionUID = 1;

  UnknownCacheProviderException(Map<CacheProvider, String> evidence) {
    super(
        "Caching is enabled and spring.cache.type is not set. The rate limiter's starter brings Spring Data Redis and Caffeine, so the class path no longer shows which cache provider you mean. "
            + (evidence.isEmpty()
                ? "No setting or bean indicates a provider either."
                : evidence.entrySet().stream()
                    .map(entry -> entry.getKey().type() + " by " + entry.getValue())
                    .collect(Collectors.joining(", and ", "Several are suggested: ", "."))));
  }
}
