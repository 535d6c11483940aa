package dev.ratelimit.operations;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.admin.TopKeys;
import dev.ratelimit.lookup.CachedResolver;
import dev.ratelimit.lookup.CallerTerms;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.store.LimitKey;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves the text that an operator gives to a {@link Target}. */
public final class Targets {

  private final PolicyRegistry policies;
  private final LimiterAdmin admin;
  private final SettingsView settings;
  private final CallerTerms terms;
  private final List<CachedResolver> resolvers;
  private final KeyReader keys;

  public Targets(
      PolicyRegistry policies,
      LimiterAdmin admin,
      SettingsView settings,
      CallerTerms terms,
      List<CachedResolver> resolvers) {
    this.policies = policies;
    this.admin = admin;
    this.settings = settings;
    this.terms = terms;
    this.resolvers = resolvers;
    this.keys = new KeyReader(admin, settings);
  }

  Target of(Caller caller) {
    return new Target(
        new LimitKey(LimitKey.Kind.CALLER, caller.id()),
        caller.id(),
        policies.termsOf(caller),
        Target.TierSource.CURRENT);
  }

  /**
   * Reads a key under a policy.
   *
   * @param tier the tier that the operator gives, if any
   * @param mayGuess as in {@link KeyReader#read}
   */
  public Target read(Policy policy, @Nullable String key, @Nullable String tier, boolean mayGuess) {
    return withTerms(keys.read(policy, key, mayGuess), key, tier);
  }

  /** Reads a caller, a user or an address, whatever the policy. */
  public Target readCaller(String key, @Nullable String tier) {
    List<Policy> ofCallers =
        UsageView.policiesToShow(policies)
            .filter(policy -> policy.behavior().key().equals(KeyPart.CALLER))
            .toList();
    return withTerms(keys.readCaller(ofCallers, key), key, tier);
  }

  private Target withTerms(LimitKey limitKey, @Nullable String typed, @Nullable String given) {
    // A key keeps only the digest of a long id.
    String bare =
        requireNonNullElse(typed, "")
            .strip()
            .replaceFirst("(?i)^" + limitKey.kind().prefix(), "")
            .strip();
    String name = new LimitKey(limitKey.kind(), bare).equals(limitKey) ? bare : limitKey.id();
    String current = given != null ? policies.tiers().require(given) : currentTier(limitKey, name);
    String tier = current != null ? current : lastSeenTier(limitKey);
    return new Target(
        limitKey,
        name,
        terms.of(limitKey.kind(), name, tier),
        current != null
            ? Target.TierSource.CURRENT
            : tier != null ? Target.TierSource.LAST_SEEN : Target.TierSource.DEFAULT);
  }

  private @Nullable String currentTier(LimitKey limitKey, String name) {
    if (limitKey.kind() != LimitKey.Kind.CALLER) {
      return null;
    }
    Caller owner = settings.apiKeyOwner(name);
    return owner != null
        ? owner.tier()
        : resolvers.stream()
            .map(resolver -> resolver.lastTierOf(name))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
  }

  private @Nullable String lastSeenTier(LimitKey limitKey) {
    TopKeys.Report top = admin.topKeys().report();
    return Stream.concat(top.mostRefused().stream(), top.busiest().stream())
        .filter(entry -> entry.key().equals(limitKey.label()))
        .map(TopKeys.Entry::tier)
        .filter(tier -> policies.tiers().find(tier) != null)
        .findFirst()
        .orElse(limitKey.kind() == LimitKey.Kind.ADDRESS ? Tiers.ANONYMOUS : null);
  }
}
