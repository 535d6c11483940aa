package dev.ratelimit.operations;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.Usage;
import java.util.List;

/**
 * The {@link RateLimitAdmin} bean when limiting is off. Nothing is counted, so nothing can be
 * changed.
 */
public final class NoOpRateLimitAdmin implements RateLimitAdmin {

  @Override
  public Usage usage(Caller caller) {
    return new Usage(caller.id(), requireNonNullElse(caller.tier(), ""), false, List.of());
  }

  @Override
  public Usage usage(String key) {
    return usage(new Caller(key, null));
  }

  @Override
  public void reset(String policy, Caller caller) {}

  @Override
  public void reset(String policy, String key) {}

  @Override
  public void override(String policy, String key, LimitOverride override) {}

  @Override
  public boolean removeOverride(String policy, String key) {
    return false;
  }

  @Override
  public List<ActiveOverride> overrides() {
    return List.of();
  }

  @Override
  public void refresh(String callerId) {}
}
