package dev.ratelimit.server.request;

import dev.ratelimit.Caller;
import dev.ratelimit.policy.PolicyRegistry;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;

/** Finds the tier of a caller that a service names by its id. */
public final class NamedCallers {

  /** The part of an entry in {@code ratelimit.api-keys} that matters here. */
  record Owner(@Nullable String tier) {}

  private final PolicyRegistry policies;
  private final Map<String, Owner> owners;

  public NamedCallers(PolicyRegistry policies, Binder settings) {
    this.policies = policies;
    this.owners =
        settings
            .bind("ratelimit.api-keys", Bindable.mapOf(String.class, Owner.class))
            .orElseGet(Map::of);
  }

  /**
   * Without a tier, the owner of a configured API key has that key's tier, and others have the
   * default. Throws an {@link IllegalArgumentException} for an unknown tier.
   */
  public Caller of(String id, @Nullable String tier) {
    if (tier != null) {
      return new Caller(id, policies.tiers().require(tier));
    }
    Owner owner = owners.get(id);
    return new Caller(id, owner == null ? null : owner.tier());
  }
}
