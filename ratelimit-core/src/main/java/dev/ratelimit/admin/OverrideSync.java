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
 * Changes overrides, announces resets and refreshes, and syncs all three with the other nodes.
 * Requests read a local copy of the overrides, which costs no round trip and stays in force during
 * an outage.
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

  /**
   * Calls {@code onReset} with the policy and the key's reference for each reset, whichever node
   * made it.
   */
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

  /**
   * Returns the overrides of at most {@code keys} keys: ignored ones first, then the most recently
   * changed.
   */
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

  /** Returns the permanent override that applies again when this one expires, or null. */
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
   * Sets a key's tier or limits; the other argument must be empty. With a ttl, the override takes
   * precedence over the key's permanent one until it expires. Without a ttl, it replaces all of the
   * key's overrides. Blocks.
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
              "At most 100,000 keys can have overrides. Remove some, or define a tier.");
          require(
              store.write(
                  OverrideStore.Write.REPLACE, OverrideWrites.setting(override, clock.nowMicros())),
              "The space for overrides in Redis is full. Remove some, or give shorter reasons.");
        });
  }

  /**
   * Removes the permanent and the temporary override of the same key. Blocks, and may throw a
   * {@link StoreException}.
   */
  public void remove(KeyOverride override) {
    change(() -> store.write(OverrideStore.Write.REPLACE, OverrideWrites.removing(override.ids())));
  }

  /**
   * Applies the changes in the store to this node. Blocks, and may throw a {@link StoreException}.
   */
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

  /**
   * Installs the overrides on the next policies, and then runs {@code bringIntoForce} under the
   * same lock.
   */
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
   * Passes a caller's id to the {@link #onRefresh} listeners on every node. This node's are called
   * first, even if the store then fails. Other nodes call theirs at their next sync. Blocks.
   *
   * @throws IllegalArgumentException if the id has over 1,024 characters
   * @throws StoreException if the store fails
   */
  public void announceRefresh(String callerId) {
    notices.announceRefresh(callerId);
  }

  /**
   * Adds a listener that gets the caller's id from each {@link #announceRefresh}. It must not
   * block.
   */
  public void onRefresh(Consumer<String> listener) {
    notices.onRefresh(listener);
  }

  /**
   * Adds a listener that runs when this node may have missed refreshes: at its first sync, after it
   * fell too far behind, and after Redis lost data. It must not block.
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

  /**
   * Warns once. A Redis user may be allowed to run decisions but not the log's commands, and
   * nothing else would report that.
   */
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
