package dev.ratelimit.policy;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Caller;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Sha256;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A named set of limits, and the key that they count by. The adapters decide which requests it
 * applies to.
 */
public final class Policy {

  /** The built-in policy, whose limits are {@code ratelimit.tiers}. */
  public static final String PLAN = "plan";

  /** The tier of a key whose limits an operator has set. */
  static final String OVERRIDE = "override";

  /** How a policy behaves, apart from its limits. */
  public record Behavior(
      List<KeyPart> key,
      Algorithm algorithm,
      OnStoreFailure onStoreFailure,
      Consistency consistency,
      boolean shadow,
      StatusMatcher countStatus,
      @Nullable BanRule ban,
      List<Threshold> warnAt) {

    /** Returns the behaviour of a policy that sets nothing else. */
    public static Behavior plain(
        Algorithm algorithm,
        OnStoreFailure onStoreFailure,
        Consistency consistency,
        boolean shadow) {
      return new Behavior(
          KeyPart.CALLER,
          algorithm,
          onStoreFailure,
          consistency,
          shadow,
          StatusMatcher.ALL,
          null,
          List.of(Threshold.DEFAULT));
    }

    Behavior with(Algorithm other) {
      return new Behavior(
          key, other, onStoreFailure, consistency, shadow, countStatus, ban, warnAt);
    }
  }

  private final String name;
  private final String scope;
  private final Behavior behavior;
  private final Tiers tiers;
  private final @Nullable LimitKey globalKey;
  private final BanRule.@Nullable Counters banCounters;
  private final Map<String, Allowance> allowances = new LinkedHashMap<>();
  private final Allowance ofDefaultTier;
  private final DerivedAllowances derived = new DerivedAllowances();
  private final boolean keyedByCaller;
  private volatile String handle;
  private volatile boolean countsArguments;
  private volatile OverrideTable overrides = OverrideTable.EMPTY;

  // These are replaced only before the policy comes into force.
  private LongAdder allowedTotal = new LongAdder();
  private LongAdder rejectedTotal = new LongAdder();

  /**
   * Creates a policy.
   *
   * @param name the name shown in responses and meters
   * @param scope the name of its counts in the store
   */
  public Policy(
      String name,
      String scope,
      Behavior behavior,
      Tiers tiers,
      Function<String, Limits> limitsOfTier) {
    this.name = name;
    this.handle = name;
    this.scope = scope;
    this.behavior = behavior;
    this.tiers = tiers;
    this.keyedByCaller = behavior.key().containsAll(KeyPart.CALLER);
    this.globalKey = behavior.key().equals(KeyPart.GLOBAL) ? LimitKey.everyoneUnder(scope) : null;
    this.banCounters = behavior.ban() == null ? null : behavior.ban().counters(scope);
    for (String tier : tiers.names()) {
      allowances.put(tier, new Allowance(this, tier, limitsOfTier.apply(tier)));
    }
    this.ofDefaultTier = requireNonNull(allowances.get(tiers.defaultTier()));
  }

  public String name() {
    return name;
  }

  /** Returns its name, with a suffix if several annotations of one method have that name. */
  public String handle() {
    return handle;
  }

  /**
   * Returns whether both policies use the same counts, as two versions of one policy do after a
   * change of settings.
   */
  public boolean isSameAs(Policy other) {
    return scope.equals(other.scope);
  }

  public void disambiguate() {
    handle = name + "~" + Sha256.hex(scope).substring(0, 4);
  }

  /**
   * Returns whether an annotation charges this policy with a key expression in place of the
   * policy's own key.
   */
  public boolean countsArguments() {
    return countsArguments;
  }

  public void noteArgumentKey() {
    countsArguments = true;
  }

  public boolean isShadow() {
    return behavior.shadow;
  }

  public Behavior behavior() {
    return behavior;
  }

  public boolean isPlan() {
    return name.equals(PLAN);
  }

  public Collection<Allowance> allowances() {
    return allowances.values();
  }

  public Allowance allowance(@Nullable String tier) {
    return tier == null ? ofDefaultTier : requireNonNull(allowances.get(tiers.resolve(tier)));
  }

  public Allowance allowanceOf(Limits overriding) {
    return new Allowance(this, OVERRIDE, overriding);
  }

  String scope() {
    return scope;
  }

  DerivedAllowances derived() {
    return derived;
  }

  public OverrideTable overrides() {
    return overrides;
  }

  public void setOverrides(OverrideTable table) {
    overrides = table;
  }

  public void inheritTotals(Policy predecessor) {
    allowedTotal = predecessor.allowedTotal;
    rejectedTotal = predecessor.rejectedTotal;
  }

  /** Returns how many requests it has allowed, or rejected, on this node. */
  public long total(boolean allowed) {
    return (allowed ? allowedTotal : rejectedTotal).sum();
  }

  public void count(boolean allowed) {
    (allowed ? allowedTotal : rejectedTotal).increment();
  }

  /** Returns the charge for a caller that code has named, by their tier alone. */
  public Charge charge(Caller caller, long cost) {
    return charge(new LimitKey(LimitKey.Kind.CALLER, caller.id()), caller.tier(), cost);
  }

  /** Returns the charge for a key, which a policy with the key {@code global} ignores. */
  public Charge charge(LimitKey limitKey, @Nullable String tier, long cost) {
    return charge(countedKey(limitKey), allowance(tier), null, cost);
  }

  /** As {@link #charge(LimitKey, String, long)}, for a caller who may have a contract. */
  public Charge charge(LimitKey limitKey, Terms terms, long cost) {
    LimitKey counted = countedKey(limitKey);
    Allowance own = ownAllowance(counted, terms);
    return charge(counted, own, belongsToCaller(counted) ? terms.anchor() : null, cost);
  }

  /** Returns a key's allowance, ignoring any override. */
  public Allowance ownAllowance(LimitKey limitKey, Terms terms) {
    Allowance own = terms.allowanceUnder(this);
    return belongsToCaller(countedKey(limitKey)) ? own : own.withoutAnchor();
  }

  private Charge charge(
      LimitKey counted, Allowance own, @Nullable BillingAnchor anchor, long cost) {
    Allowance overriding = overrides.find(counted);
    return new Charge(
        overriding == null ? own : derived.overridden(own, overriding, anchor),
        counted,
        validCost(cost),
        0);
  }

  /** A count that others can spend from must not follow one caller's billing anchor. */
  private boolean belongsToCaller(LimitKey counted) {
    return switch (counted.kind()) {
      case CALLER -> true;
      case USER, COMBINED -> keyedByCaller;
      default -> false;
    };
  }

  /** Returns the key, or the one key of a policy whose key is {@code global}. */
  public LimitKey countedKey(LimitKey limitKey) {
    return globalKey != null ? globalKey : limitKey;
  }

  public long validCost(long cost) {
    if (cost < 0) {
      throw new IllegalArgumentException(
          "A cost must not be negative, but policy '" + name + "' was charged " + cost);
    }
    return cost;
  }

  public BanRule.@Nullable Counters banCounters() {
    return banCounters;
  }
}
