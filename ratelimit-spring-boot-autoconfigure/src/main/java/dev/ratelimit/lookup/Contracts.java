package dev.ratelimit.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Terms;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds a caller's terms: their tier, with what the {@link ContractResolver} and the settings add.
 */
public final class Contracts implements CachedResolver {

  private static final int MAX_FAILED = 1_000;

  private final PolicyRegistry policies;
  private final @Nullable ContractResolver resolver;
  private final LookupThrottle throttle;
  private final ResolverCache<Caller, Terms> resolved;

  /**
   * The callers whose first lookup has just failed. They are not retried at once, so one caller
   * cannot exhaust the throttle that all share.
   */
  private final Cache<String, Boolean> failed;

  private volatile Configured configured = new Configured(Map.of(), new ConcurrentHashMap<>());

  /**
   * The billing anchors in the settings.
   *
   * @param byId a contract for each caller who has one
   * @param terms bounded by those callers and the tiers
   */
  private record Configured(Map<String, Contract> byId, Map<Caller, Terms> terms) {}

  public Contracts(
      PolicyRegistry policies, @Nullable ContractResolver resolver, LookupSettings settings) {
    this.policies = policies;
    this.failed = settings.expiringKeys(MAX_FAILED, Duration.ofSeconds(1));
    this.resolver = resolver;
    this.throttle = new LookupThrottle(settings.clock());
    this.resolved = new ResolverCache<>(ContractResolver.class, settings, throttle);
  }

  /** Takes the contracts that the settings give, by the caller's id. */
  public void configure(Map<String, Contract> byId) {
    if (!byId.equals(configured.byId)) {
      configured = new Configured(byId, new ConcurrentHashMap<>());
      refreshAll();
    }
  }

  /** Returns a caller's terms. It may block. */
  public Terms termsOf(Caller caller) {
    if (resolver == null) {
      return configuredTerms(caller);
    }
    Terms terms = resolved.fresh(caller);
    if (terms != null) {
      return terms;
    }
    ResolverCache.Found<Terms> found = resolved.find(caller, new ContractQuery(resolver, caller));
    return found != null && found.current()
        ? found.value()
        : lastKnownTerms(caller).asProvisional();
  }

  @Override
  public void refresh(String callerId) {
    resolved.refresh(callerId);
  }

  @Override
  public void refreshAll() {
    resolved.refreshAll();
  }

  @Override
  public @Nullable String lastTierOf(String callerId) {
    return resolved.lastTierOf(callerId);
  }

  @Override
  public void forget() {
    resolved.forget();
    failed.invalidateAll();
  }

  /**
   * Returns the terms to use while the resolver fails. The last contract still applies after a
   * change of tier. After a refresh its billing anchor is dropped, since the anchor may have
   * changed.
   */
  private Terms lastKnownTerms(Caller caller) {
    Terms latest = resolved.latestAbout(caller.id());
    if (latest == null) {
      return configuredTerms(caller);
    } else if (resolved.isSuperseded(caller.id())) {
      return policies.terms(caller.tier(), latest.contract().withBillingAnchor((LocalDate) null));
    }
    return Objects.equals(latest.tier(), caller.tier())
        ? latest
        : policies.terms(caller.tier(), latest.contract());
  }

  private Terms configuredTerms(Caller caller) {
    Configured now = configured;
    Contract contract = now.byId.isEmpty() ? null : now.byId.get(caller.id());
    return contract == null
        ? Terms.ofTier(caller.tier())
        : now.terms.computeIfAbsent(
            new Caller(caller.id(), policies.tiers().resolve(caller.tier())),
            known -> policies.terms(known.tier(), contract));
  }

  private final class ContractQuery implements ResolverCache.Query<Terms> {

    private final ContractResolver resolver;
    private final Caller caller;

    ContractQuery(ContractResolver resolver, Caller caller) {
      this.resolver = resolver;
      this.caller = caller;
    }

    /** An anchor in the settings applies unless the contract has its own. */
    @Override
    public ResolverCache.Answer<Terms> ask() {
      Contract contract = resolver.resolve(caller).orElse(Contract.standard());
      Contract ofSettings = configured.byId.get(caller.id());
      if (ofSettings != null && contract.billingAnchor(ZoneOffset.UTC).isEmpty()) {
        for (Map.Entry<String, String> limits : contract.limits().entrySet()) {
          ofSettings = ofSettings.withLimits(limits.getKey(), limits.getValue());
        }
        contract = ofSettings;
      }
      return new ResolverCache.Answer<>(caller, policies.terms(caller.tier(), contract));
    }

    @Override
    public boolean allowsFirstLookup() {
      return failed.getIfPresent(caller.id()) == null && throttle.allowRefresh();
    }

    @Override
    public void onFirstLookupFailed() {
      failed.put(caller.id(), true);
      throttle.countFailedRefresh();
    }
  }
}
