package dev.ratelimit.autoconfigure.sideeffects;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Names the line that chooses the cache provider. */
final class UnknownCacheProviderFailureAnalyzer
    extends AbstractFailureAnalyzer<UnknownCacheProviderException> {

  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, UnknownCacheProviderException cause) {
    return new FailureAnalysis(
        cause.getMessage(),
        """
        Add the line for the provider that you use to your settings:

            spring.cache.type=simple      (a map in memory, which Boot uses without a cache library)
            spring.cache.type=caffeine
            spring.cache.type=cache2k
            spring.cache.type=redis""",
        cause);
  }
}
