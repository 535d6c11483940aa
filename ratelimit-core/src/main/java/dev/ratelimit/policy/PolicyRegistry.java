package dev.ratelimit.policy;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.Decision;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.support.Names;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The policies in force: those from the settings, and those that annotations define inline. */
public final class PolicyRegistry {

  /**
   * The policies of one version of the settings.
   *
   * @param inline by scope; bounded by the annotations in the application's code
   */
  private record Snapshot(
      Tiers tiers,
      Policy.Behavior defaults,
      ZoneId zone,
      List<Policy> configured,
      Set<KeyPart> keyParts,
      boolean countsAParameter,
      AccessList listed,
      Map<String, Policy> bySpelling,
      Map<String, Policy> inline) {}

  private final ContractErrors contractErrors = new ContractErrors();
  private volatile Snapshot snapshot;
  private volatile Function<Caller, Terms> termsSource = caller -> Terms.ofTier(caller.tier());

  public PolicyRegistry(
      Tiers tiers,
      Policy.Behavior defaults,
      ZoneId zone,
      List<Policy> configured,
      AccessList listed) {
    Map<String, Policy> bySpelling = new HashMap<>();
    for (Policy policy : configured) {
      bySpelling.put(policy.name(), policy);
      bySpelling.put(Names.canonical(policy.name()), policy);
    }
    Set<KeyPart> keyParts =
        configured.stream()
            .flatMap(policy -> policy.behavior().key().stream())
            .collect(Collectors.toUnmodifiableSet());
    this.snapshot =
        new Snapshot(
            tiers,
            defaults,
            zone,
            List.copyOf(configured),
            keyParts,
            keyParts.stream().anyMatch(part -> part.kind() == KeyPart.Kind.PARAM),
            listed,
            bySpelling,
            new ConcurrentSkipListMap<>());
  }

  public Tiers tiers() {
    return snapshot.tiers;
  }

  /** Returns the exempt and blocked ids, as they apply to a caller that code names. */
  public AccessList listed() {
    return snapshot.listed;
  }

  /** Returns whether any key has a {@code param:} part. Only a configured policy's can. */
  public boolean countsAParameter() {
    return snapshot.countsAParameter;
  }

  /** Returns the parts of all keys, each once. */
  public Set<KeyPart> keyParts() {
    return snapshot.keyParts;
  }

  /** Returns whether the settings define it, and not an annotation. */
  public boolean isConfigured(Policy policy) {
    return snapshot.configured.contains(policy);
  }

  public List<Policy> all() {
    Snapshot now = snapshot;
    return Stream.concat(now.configured.stream(), now.inline.values().stream()).toList();
  }

  /**
   * Returns the limit that caused a decision, or null if its policy and allowance do not identify
   * exactly one.
   */
  public @Nullable Limit limitBehind(Decision decision) {
    List<Limit> candidates =
        all().stream()
            .filter(policy -> policy.name().equals(decision.policy()))
            .flatMap(policy -> policy.allowances().stream())
            .flatMap(allowance -> allowance.limits().list().stream())
            .filter(limit -> limit.capacity() == decision.limit())
            .distinct()
            .toList();
    return candidates.size() == 1 ? candidates.get(0) : null;
  }

  /**
   * Returns the configured policy of that name.
   *
   * @throws IllegalArgumentException if there is none
   */
  public Policy named(String name) {
    Policy policy = snapshot.bySpelling.get(name);
    return policy != null ? policy : namedLoosely(name);
  }

  /**
   * Returns any policy by its {@link Policy#handle}.
   *
   * @throws IllegalArgumentException if there is none
   */
  public Policy withHandle(String handle) {
    List<Policy> all = all();
    return all.stream()
        .filter(policy -> policy.handle().equals(handle))
        .findFirst()
        .or(() -> Optional.ofNullable(snapshot.bySpelling.get(Names.canonical(handle))))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "There is no such policy. Name one of %s."
                        .formatted(all.stream().map(Policy::handle).toList())));
  }

  /**
   * Returns the policy for limits that an annotation defines inline.
   *
   * @throws IllegalArgumentException if the limits are not valid
   */
  public synchronized Policy inline(
      String name, String scope, String limitsText, @Nullable Algorithm algorithm) {
    Snapshot now = snapshot;
    Policy.Behavior behavior =
        now.defaults.with(requireNonNullElse(algorithm, now.defaults.algorithm()));
    Limits limits = new LimitParser(behavior.algorithm(), now.zone).parse(limitsText);
    Policy policy =
        now.inline.computeIfAbsent(
            scope, unused -> new Policy(name, scope, behavior, now.tiers, tier -> limits));
    List<Policy> withSameName =
        now.inline.values().stream().filter(other -> other.name().equals(name)).toList();
    if (withSameName.size() > 1) {
      withSameName.forEach(Policy::disambiguate);
    }
    return policy;
  }

  /**
   * Returns the allowance that an override grants.
   *
   * @throws IllegalArgumentException if its tier is unknown or its limits are not valid
   */
  public Allowance allowanceFor(Policy policy, KeyOverride override) {
    return override.tier().isEmpty()
        ? policy.allowanceOf(
            new LimitParser(policy.behavior().algorithm(), snapshot.zone).parse(override.limits()))
        : policy.allowance(tiers().require(override.tier()));
  }

  /** Returns a caller's terms. It may block, if the source does. */
  public Terms termsOf(Caller caller) {
    return termsSource.apply(caller);
  }

  /**
   * Sets the lookup that {@link #termsOf} uses. By default, a caller has a tier and no contract.
   */
  public void setTermsSource(Function<Caller, Terms> source) {
    termsSource = source;
  }

  /**
   * Returns the terms of a tier and a contract. Limits that cannot apply are reported and left out.
   */
  public Terms terms(@Nullable String tier, Contract contract) {
    if (contract.equals(Contract.standard())) {
      return Terms.ofTier(tier);
    }
    Terms terms = new Terms(tier, contract, this);
    contract
        .limits()
        .forEach(
            (policy, limits) -> {
              try {
                var unused = terms.allowanceUnder(withHandle(policy));
              } catch (IllegalArgumentException e) {
                contractErrors.report(policy, limits, e);
              }
            });
    return terms;
  }

  /** Returns how often a contract's limits were not valid, or named no policy. */
  public long invalidContractTotal() {
    return contractErrors.total();
  }

  /** Returns the allowance for these terms under a policy, without their billing anchor. */
  Allowance allowanceFor(Policy policy, Terms terms) {
    ZoneId zone = snapshot.zone;
    Allowance own = policy.allowance(terms.tier());
    for (Map.Entry<String, String> limits : terms.contract().limits().entrySet()) {
      if (Names.canonical(limits.getKey()).equals(Names.canonical(policy.handle()))) {
        try {
          own =
              policy
                  .derived()
                  .ofContract(
                      own, limits.getValue(), new LimitParser(policy.behavior().algorithm(), zone));
        } catch (IllegalArgumentException e) {
          contractErrors.report(limits.getKey(), limits.getValue(), e);
        }
      }
    }
    return own;
  }

  @Nullable BillingAnchor anchorOf(Contract contract) {
    return contract.billingAnchor(snapshot.zone).map(BillingAnchor::at).orElse(null);
  }

  /**
   * Switches to the policies of changed settings. Each keeps the request totals of the policy that
   * it replaces.
   */
  public void switchTo(PolicyRegistry next) {
    Map<String, Policy> before = new HashMap<>();
    all().forEach(policy -> before.put(policy.handle(), policy));
    next.all()
        .forEach(policy -> policy.inheritTotals(before.getOrDefault(policy.handle(), policy)));
    next.tiers().inheritTotals(tiers());
    snapshot = next.snapshot;
  }

  private Policy namedLoosely(String name) {
    Policy policy = snapshot.bySpelling.get(Names.canonical(name));
    if (policy == null) {
      String where = name.equals(Policy.PLAN) ? "ratelimit.tiers" : "ratelimit.policies." + name;
      throw new IllegalArgumentException(
          "There is no policy '%s'. Define %s, or name one of %s."
              .formatted(name, where, snapshot.configured.stream().map(Policy::name).toList()));
    }
    return policy;
  }
}
