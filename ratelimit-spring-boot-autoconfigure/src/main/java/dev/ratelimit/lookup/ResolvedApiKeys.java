package dev.ratelimit.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.store.LimitKey;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Caches an {@link ApiKeyResolver}'s answers by the keys' digests, and throttles lookups of unknown
 * keys.
 */
public final class ResolvedApiKeys implements CachedResolver {

  private static final int LONGEST_KEY = 2_048;
  private static final int MAX_UNKNOWN = 10_000;

  private final ApiKeyResolver resolver;
  private final LookupThrottle throttle;
  private final ResolverCache<String, Caller> known;

  /** A separate cache, so that a flood of unknown keys cannot evict the known ones. */
  private final Cache<String, Boolean> unknown;

  public ResolvedApiKeys(ApiKeyResolver resolver, LookupSettings settings) {
    this.resolver = resolver;
    this.throttle = new LookupThrottle(settings.clock());
    this.known = new ResolverCache<>(ApiKeyResolver.class, settings, throttle);
    this.unknown = settings.expiringKeys(MAX_UNKNOWN, settings.timeToLive());
  }

  /** Returns the key's owner, or null. It may block. */
  public @Nullable Caller find(String key, String digest, Supplier<LimitKey> sender) {
    Caller owner = known.fresh(digest);
    if (owner != null || key.length() > LONGEST_KEY) {
      return owner;
    }
    ResolverCache.Found<Caller> found = known.find(digest, new KeyQuery(key, digest, sender.get()));
    return found == null ? null : found.value();
  }

  /** Also forgets the unknown keys, since the caller may have been given one of them. */
  @Override
  public void refresh(String callerId) {
    known.refresh(callerId);
    unknown.invalidateAll();
  }

  @Override
  public void refreshAll() {
    known.refreshAll();
    unknown.invalidateAll();
  }

  @Override
  public @Nullable String lastTierOf(String callerId) {
    return known.lastTierOf(callerId);
  }

  @Override
  public void forget() {
    known.forget();
    unknown.invalidateAll();
  }

  private final class KeyQuery implements ResolverCache.Query<Caller> {

    private final String key;
    private final String digest;
    private final LimitKey address;

    KeyQuery(String key, String digest, LimitKey address) {
      this.key = key;
      this.digest = digest;
      this.address = address;
    }

    @Override
    public ResolverCache.@Nullable Answer<Caller> ask() {
      return resolver
          .resolve(key)
          .map(owner -> new ResolverCache.Answer<>(owner, owner))
          .orElse(null);
    }

    @Override
    public boolean allowsFirstLookup() {
      if (unknown.getIfPresent(digest) != null) {
        return false;
      }
      boolean allowed = throttle.allowFor(address);
      if (!allowed) {
        known.warn(
            () -> "Too many requests have unknown API keys, so some keys are not being looked up.");
      }
      return allowed;
    }

    @Override
    public void onFirstLookupFailed() {
      throttle.countFor(address);
    }

    @Override
    public void onNoAnswer(boolean first) {
      unknown.put(digest, true);
      if (first) {
        throttle.countFor(address);
      }
    }
  }
}
