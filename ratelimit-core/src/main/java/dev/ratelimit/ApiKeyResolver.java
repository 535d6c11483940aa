package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that looks up API keys that are not listed in {@code ratelimit.api-keys}, for example in a
 * database.
 *
 * <p>It is called on request threads and may block. Results are cached for {@code
 * ratelimit.api-key-cache-ttl}, including empty ones.
 */
@FunctionalInterface
public interface ApiKeyResolver {

  /** Returns the key's owner, or empty if the key is unknown. */
  Optional<Caller> resolve(String apiKey);
}
