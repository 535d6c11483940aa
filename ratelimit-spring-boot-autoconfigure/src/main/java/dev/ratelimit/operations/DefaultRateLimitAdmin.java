package dev.ratelimit.operations;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.Usage;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.admin.UsageReader;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/**
 * The {@link RateLimitAdmin} bean. The endpoint calls the overloads that also take the author of a
 * change.
 */
public final class DefaultRateLimitAdmin implements RateLimitAdmin {

  private static final Log log = LogFactory.getLog(RateLimitAdmin.class);
  private static final String APPLICATION = "the application";

  private final PolicyRegistry policies;
  private final LimiterAdmin admin;
  private final Targets targets;

  public DefaultRateLimitAdmin(PolicyRegistry policies, LimiterAdmin admin, Targets targets) {
    this.policies = policies;
    this.admin = admin;
    this.targets = targets;
  }

  public Targets targets() {
    return targets;
  }

  @Override
  public Usage usage(Caller caller) {
    return usage(targets.of(caller));
  }

  @Override
  public Usage usage(String key) {
    return usage(targets.readCaller(key, null));
  }

  public Usage usage(Target target) {
    LimitKey.Kind kind = target.limitKey().kind();
    List<UsageReader.PolicyKey> counts =
        UsageView.policiesToShow(policies)
            .filter(policy -> counts(policy, kind))
            .map(policy -> new UsageReader.PolicyKey(policy, target.limitKey()))
            .toList();
    String name = kind == LimitKey.Kind.CALLER ? target.name() : target.limitKey().label();
    return Futures.await(admin.usage().read(name, target.terms(), counts));
  }

  @Override
  public void reset(String policy, Caller caller) {
    inStore(() -> reset(policies.withHandle(policy), targets.of(caller), APPLICATION));
  }

  @Override
  public void reset(String policy, String key) {
    Policy found = policies.withHandle(policy);
    inStore(() -> reset(found, targets.read(found, key, null, true), APPLICATION));
  }

  public void reset(Policy policy, Target target, String author) {
    audit(
        policy,
        target.limitKey().label(),
        "reset",
        author,
        () -> admin.reset(policy, target.limitKey(), target.terms()));
  }

  @Override
  public void override(String policy, String key, LimitOverride override) {
    Policy found = policies.withHandle(policy);
    inStore(() -> override(found, targets.read(found, key, null, false), override, APPLICATION));
  }

  public void override(Policy policy, Target target, LimitOverride override, String author) {
    String tier = override.tier() == null ? "" : policies.tiers().require(override.tier());
    String limits = requireNonNullElse(override.limits(), "").strip();
    String reason = requireNonNullElse(override.reason(), "").strip();
    Duration ttl = override.ttl();
    audit(
        policy,
        target.limitKey().label(),
        "override with %s%s%s%s"
            .formatted(
                tier,
                limits,
                ttl == null ? "" : " for " + ttl.toString().substring(2).toLowerCase(Locale.ROOT),
                reason.isEmpty() ? "" : " (" + reason + ")"),
        author,
        () -> admin.overrides().set(policy, target.limitKey(), tier, limits, ttl, reason));
  }

  @Override
  public boolean removeOverride(String policy, String key) {
    Policy found = policies.withHandle(policy);
    return inStore(
        () -> {
          KeyOverride override = findOverride(found, key);
          if (override != null) {
            remove(found, override, APPLICATION);
          }
          return override != null;
        });
  }

  /**
   * Returns the override in force for a key, which may be written as the list of overrides shows
   * it.
   */
  public @Nullable KeyOverride findOverride(Policy policy, @Nullable String key) {
    OverrideSync overrides = admin.overrides();
    overrides.sync();
    KeyOverride listed = key == null ? null : overrides.find(policy, key);
    return listed != null
        ? listed
        : overrides.find(policy, targets.read(policy, key, null, true).limitKey().label());
  }

  public void remove(Policy policy, KeyOverride override, String author) {
    audit(
        policy,
        override.label(),
        "override removed",
        author,
        () -> admin.overrides().remove(override));
  }

  @Override
  public List<ActiveOverride> overrides() {
    return admin.overrides().list().stream().map(this::describe).toList();
  }

  @Override
  public void refresh(String callerId) {
    Assert.hasText(callerId, "A caller's id must not be blank");
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      announce(callerId);
      return;
    }
    // Until the commit, a resolver would read and cache the old row.
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCompletion(int status) {
            announce(callerId);
          }
        });
  }

  private void announce(String callerId) {
    try {
      admin.overrides().announceRefresh(callerId);
    } catch (StoreException e) {
      log.warn(
          "Redis failed (%s), so other nodes will not see the caller's change until Redis is back or their cached answers expire."
              .formatted(e.getMessage()));
    }
  }

  private ActiveOverride describe(KeyOverride override) {
    return new ActiveOverride(
        override.policy(),
        override.label(),
        new LimitOverride(
            emptyToNull(override.tier()),
            emptyToNull(override.limits()),
            admin.overrides().timeLeft(override),
            emptyToNull(override.reason())));
  }

  private static @Nullable String emptyToNull(String text) {
    return text.isEmpty() ? null : text;
  }

  private static boolean counts(Policy policy, LimitKey.Kind kind) {
    List<KeyPart> key = policy.behavior().key();
    return key.size() == 1
        && switch (key.get(0).kind()) {
          case CALLER -> true;
          case USER -> kind == LimitKey.Kind.USER;
          case IP -> kind == LimitKey.Kind.ADDRESS;
          default -> false;
        };
  }

  private static void inStore(Runnable change) {
    inStore(
        () -> {
          change.run();
          return true;
        });
  }

  private static boolean inStore(BooleanSupplier change) {
    try {
      return change.getAsBoolean();
    } catch (StoreException e) {
      throw new IllegalStateException(e.advice(), e);
    }
  }

  /** Logs a change that was made, or that may have been. */
  private static void audit(
      Policy policy, String key, String what, String author, Runnable change) {
    String line =
        "Policy '%s', key '%s': %s, by %s"
            .formatted(policy.handle(), key, what, author)
            .replaceAll("\\R|\\p{Cc}", " ");
    try {
      change.run();
      log.info(line + ".");
    } catch (StoreException e) {
      log.warn(line + "; Redis did not confirm it.");
      throw e;
    }
  }
}
