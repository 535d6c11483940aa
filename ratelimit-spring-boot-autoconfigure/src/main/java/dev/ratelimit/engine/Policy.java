package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Caller;
import dev.ratelimit.store.Subject;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Says who is counted, and against which limits. Where it applies is the adapters' business. */
public final class Policy {

  /** The built-in policy, whose limits are {@code ratelimit.tiers}. */
  public static final String PLAN = "plan";

  /** How a policy behaves, apart from its limits. */
  public record Behavior(
      List<KeyPart> key,
      Algorithm algorithm,
      OnStoreFailure onStoreFailure,
      Consistency consistency,
      Statuses countStatus,
      @Nullable Ban ban) {

    /** Returns the behaviour of a policy that sets nothing else. */
    public static Behavior plain(
        Algorithm algorithm, OnStoreFailure onStoreFailure, Consistency consistency) {
      return new Behavior(
          KeyPart.CALLER, algorithm, onStoreFailure, consistency, Statuses.ALL, null);
    }
  }

  private final String name;
  private final Behavior behavior;
  private final Tiers tiers;
  private final boolean global;
  private final Ban.@Nullable Counters banCounters;
  private final Map<String, Allowance> allowances = new LinkedHashMap<>();
  private final LongAdder allowedTotal = new LongAdder();
  private final LongAdder rejectedTotal = new LongAdder();

  /**
   * Creates a policy.
   *
   * @param name for people, in responses and meters
   * @param scope names its counts in the store
   */
  public Policy(
      String name,
      String scope,
      Behavior behavior,
      Tiers tiers,
      Function<String, Limits> limitsOfTier) {
    this.name = name;
    this.behavior = behavior;
    this.tiers = tiers;
    this.global = behavior.key().equals(KeyPart.GLOBAL);
    this.banCounters = behavior.ban() == null ? null : behavior.ban().counters(scope);
    for (String tier : tiers.names()) {
      allowances.put(tier, new Allowance(this, scope, tier, limitsOfTier.apply(tier)));
    }
  }

  public String name() {
    return name;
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
    return requireNonNull(allowances.get(tiers.resolve(tier)));
  }

  /** Returns how many requests it has allowed, or rejected, on this node. */
  public long total(boolean allowed) {
    return (allowed ? allowedTotal : rejectedTotal).sum();
  }

  void count(boolean allowed) {
    (allowed ? allowedTotal : rejectedTotal).increment();
  }

  /** Returns the charge for a caller that code has named. */
  public Charge charge(Caller caller, long cost) {
    return charge(new Subject(Subject.Kind.CALLER, caller.id()), caller.tier(), cost);
  }

  /** Returns the charge for a subject, which a policy with the key {@code global} ignores. */
  public Charge charge(Subject subject, @Nullable String tier, long cost) {
    return new Charge(allowance(tier), global ? Subject.EVERYONE : subject, validCost(cost), 0);
  }

  long validCost(long cost) {
    if (cost < 0) {
      throw new IllegalArgumentException(
          "A cost must not be negative, but policy '" + name + "' was charged " + cost);
    }
    return cost;
  }

  Ban.@Nullable Counters banCounters() {
    return banCounters;
  }
}
