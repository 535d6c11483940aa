package dev.ratelimit.admin;

import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Texts;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes overrides and sends notices, and keeps this node in step with those of the fleet.
 * Requests look at a copy, so they pay no round trip, and it stays in force during an outage.
 */
public final class OverrideSync {

  private static final Logger log = LoggerFactory.getLogger(OverrideSync.class);
  private static final int MAX_KEYS = 100_000;
  private static final int LONGEST_LABEL = 200;
  private static final int LONGEST_REASON = 200;
  private static final int LONGEST_LIMITS = 1_000;

  private final AdminStore store;
  private final PolicyRegistry policies;
  private final MicroClock clock;
  private final LocalOverrides local;
  private final Notices notices;

  /** Guards the two fields below. It is held while the store is asked, so changes come in order. */
  private final ReentrantLock lock = new ReentrantLock(true);

  private final LogFollower follower;
  private boolean warnedOfDenial;

  /** The consumer gets the policy and the key's reference of each reset, on any node. */
  OverrideSync(
      AdminStore store,
      PolicyRegistry policies,
      MicroClock clock,
      BiConsumer<Policy, String> onReset) {
    this.store = store;
    this.policies = policies;
    this.clock = clock;
    this.local = new LocalOverrides(policies, clock, store::registerProbes);
    this.notices = new Notices(store, policies, onReset);
    this.follower = new LogFollower(store, local, notices, clock);
  }

  /**
   * Returns all overrides that have not ended. A key's temporary one is before its permanent one.
   */
  public List<KeyOverride> list() {
    return local.all();
  }

  /** Returns the overrides of at most so many keys: ignored ones, then those that changed last. */
  public List<KeyOverride> list(int keys) {
    return local.sample(keys);
  }

  /** Returns how many keys have an override. A key counts once for each policy. */
  public int count() {
    return local.keyCount();
  }

  /** Returns the override in force for the key with that label, or null. */
  public @Nullable KeyOverride find(Policy policy, String label) {
    return local.find(policy.handle(), shortened(label)).stream().findFirst().orElse(null);
  }

  /** Returns the permanent override that returns when this one ends, or null. */
  public @Nullable KeyOverride beneath(KeyOverride override) {
    return override.isPermanent()
        ? null
        : local.find(override.policy(), override.label()).permanent();
  }

  /** Returns how much longer an override lasts, or null if it is permanent. */
  public @Nullable Duration timeLeft(KeyOverride override) {
    return override.isPermanent()
        ? null
        : Duration.of(override.endMicros() - clock.nowMicros(), ChronoUnit.MICROS);
  }

  /** Returns why today's settings keep an override from applying, or null if it applies. */
  public @Nullable String problemOf(KeyOverride override) {
    return local.problemOf(override);
  }

  /** Returns how many keys have an override that today's settings keep from applying. */
  public int ignoredCount() {
    return local.ignoredCount();
  }

  /**
   * Gives a key a tier or limits; the other is empty. With a ttl it lies on top of the key's
   * permanent override, and without one it replaces all that the key had. Blocks.
   *
   * @param reason up to 200 characters, or empty
   * @throws IllegalArgumentException if it is not valid, or there are too many
   * @throws StoreException if the store fails
   */
  public void set(
      Policy policy,
      LimitKey limitKey,
      String tier,
      String limits,
      @Nullable Duration ttl,
      String reason) {
    require(reason.length() <= LONGEST_REASON, "The reason may have up to 200 characters.");
    require(limits.length() <= LONGEST_LIMITS, "The limits may have up to 1,000 characters.");
    require(ttl == null || ttl.compareTo(Duration.ZERO) > 0, "The ttl must be positive.");
    long now = clock.nowMicros();
    long life = ttl == null ? CheckResult.NEVER : TimeUnit.MICROSECONDS.convert(ttl);
    KeyOverride override =
        new KeyOverride(
            policy.handle(),
            limitKey.reference(),
            shortened(limitKey.label()),
            tier,
            limits,
            now + Math.min(life, CheckResult.NEVER - now),
            reason);
    store.registerProbes(policies.allowanceFor(policy, override).limits().list());
    change(
        () -> {
          require(
              local.keyCount() < MAX_KEYS || local.has(override.ids()),
              "There is room for overrides of 100,000 keys. Remove some, or define a tier.");
          require(
              store.write(
                  OverrideStore.Write.REPLACE, OverrideWrites.setting(override, clock.nowMicros())),
              "The overrides fill their room in Redis. Remove some, or give shorter reasons.");
        });
  }

  /** Removes both overrides of that one's key. Blocks, and may throw a {@link StoreException}. */
  public void remove(KeyOverride override) {
    change(() -> store.write(OverrideStore.Write.REPLACE, OverrideWrites.removing(override.ids())));
  }

  /** Takes on what has changed in the store. Blocks, and may throw a {@link StoreException}. */
  public void sync() {
    lock.lock();
    try {
      local.applyTo(policies);
      follower.catchUp();
      notices.resend();
      local.applyTo(policies);
    } catch (StoreException e) {
      warnIfDenied(e);
      throw e;
    } finally {
      lock.unlock();
    }
  }

  /** Puts the overrides on policies that are about to come into force, and then runs that step. */
  public void carryOver(PolicyRegistry next, Runnable bringIntoForce) {
    lock.lock();
    try {
      local.applyTo(next);
      bringIntoForce.run();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Tells each node's {@link #onRefresh} listeners of a caller: this node's first, even if the
   * store then fails, and the others' at their next sync. Blocks.
   *
   * @throws IllegalArgumentException if the id has over 1,024 characters
   * @throws StoreException if the store fails
   */
  public void announceRefresh(String callerId) {
    notices.announceRefresh(callerId);
  }

  /** Adds a listener for the callers of {@link #announceRefresh}. It must not block. */
  public void onRefresh(Consumer<String> listener) {
    notices.onRefresh(listener);
  }

  /**
   * Adds a listener for when any caller may have been refreshed unheard: at this node's first sync,
   * after it fell too far behind, and after Redis lost data. It must not block.
   */
  public void onMissedRefreshes(Runnable listener) {
    notices.onMissed(listener);
  }

  void announceReset(Policy policy, LimitKey limitKey) {
    notices.announceReset(policy, limitKey);
  }

  /** Catches up first, so that no import or restore that is due can undo the write. */
  private void change(Runnable write) {
    lock.lock();
    try {
      sync();
      write.run();
      sync();
    } finally {
      lock.unlock();
    }
  }

  /** Nothing else would tell, if decisions need fewer commands than the log does. */
  private void warnIfDenied(StoreException failure) {
    if (failure.reason() == StoreException.Reason.DENIED && !warnedOfDenial) {
      warnedOfDenial = true;
      log.warn(
          "This node cannot sync overrides ({}). Let its Redis user run LRANGE, RPUSH, LTRIM, PEXPIRE and DEL on the key prefix.",
          failure.getMessage());
    }
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  private static String shortened(String label) {
    return Texts.truncate(label, LONGEST_LABEL);
  }
}
