package dev.ratelimit.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.store.LimitKey;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An {@link ApiKeyResolver}'s answers, by the keys' digests. Lookups of invented keys are rationed.
 */
public final class ResolvedApiKeys implements CachedResolver {

  private static final int LONGEST_KEY = 2_048;
  private static final int MAX_UNKNOWN = 10_000;

  private final ApiKeyResolver resolver;
  private final UnknownKeyThrottle throttle;
  private final ResolverCache<String, Caller> known;

  /** Apart from the known ones, which a flood of invented keys must not push out. */
  private final Cache<String, Boolean> unknown;

  public ResolvedApiKeys(ApiKeyResolver resolver, LookupSettings settings) {
    this.resolver = resolver;
    this.throttle = new UnknownKeyThrottle(settings.clock());
    this.known = new ResolverCache<>(ApiKeyResolver.class, settings, throttle);
    this.unknown =
        Caffeine.newBuilder()
            .maximumSize(MAX_UNKNOWN)
            .expireAfterWrite(settings.timeToLive())
            .ticker(() -> settings.clock().nowMicros() * 1_000)
            .executor(Runnable::run)
            .build();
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

  /** The caller may also have got a key that was unknown until now. */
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
    public boolean mayAskFirst() {
      if (unknown.getIfPresent(digest) != null) {
        return false;
      }
      boolean allowed = throttle.allowFor(address);
      if (!allowed) {
        known.warn(() -> "So many API keys have no owner that some are not looked up.");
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
