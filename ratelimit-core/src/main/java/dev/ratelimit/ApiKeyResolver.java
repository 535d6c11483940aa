package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that looks up API keys that are not in {@code ratelimit.api-keys}, say in a database.
 *
 * <p>It is called on request threads and may block. Its answers, empty ones too, are cached for
 * {@code ratelimit.api-key-cache-ttl}.
 */
@FunctionalInterface
public interface ApiKeyResolver {

  /** Returns the key's owner, or empty if the key is unknown. */
  Optional<Caller> resolve(String apiKey);
}
