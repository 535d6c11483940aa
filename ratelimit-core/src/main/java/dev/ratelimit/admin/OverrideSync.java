package dev.ratelimit.admin;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.OverrideTable;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Names;
import dev.ratelimit.support.Texts;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this node in step with the operators' record set, which holds the overrides and tells of
 * resets. Requests look at a copy, so they pay no round trip, and it stays in force during an
 * outage.
 */
public final class OverrideSync {

  private static final Logger log = LoggerFactory.getLogger(OverrideSync.class);
  private static final int MAX_OVERRIDES = 2_000;
  private static final int LONGEST_LABEL = 200;
  private static final String RESET = "reset:";
  private static final long RESET_LIFE_MICROS = 30_000_000;

  private final AdminStore store;
  private final PolicyRegistry policies;
  private final MicroClock clock;
  private final BiConsumer<Policy, String> onReset;

  /** Held while the store is asked, so that an older snapshot never follows a newer one. */
  private final ReentrantLock lock = new ReentrantLock();

  private SharedRecords.Snapshot snapshot = SharedRecords.Snapshot.BLANK;
  private volatile List<KeyOverride> known = List.of();
  private int lossesSeen;

  /** The overrides that today's settings keep from applying. */
  private volatile Set<String> ignored = Set.of();

  /** The consumer gets the policy and the key's reference of each reset, on any node. */
  OverrideSync(
      AdminStore store,
      PolicyRegistry policies,
      MicroClock clock,
      BiConsumer<Policy, String> onReset) {
    this.store = store;
    this.policies = policies;
    this.clock = clock;
    this.onReset = onReset;
  }

  /** Returns the overrides that have not ended, oldest first. */
  public List<KeyOverride> list() {
    long now = clock.nowMicros();
    return known.stream().filter(override -> now < override.endMicros()).toList();
  }

  /** Returns the policy's override for the key with that label, or null. */
  public @Nullable KeyOverride find(Policy policy, String label) {
    return list().stream()
        .filter(override -> override.isUnder(policy) && override.label().equals(shortened(label)))
        .findFirst()
        .orElse(null);
  }

  /** Returns why today's settings keep an override from applying, or null if it applies. */
  public @Nullable String problemOf(KeyOverride override) {
    return problemOf(override, policies);
  }

  /** Returns how many overrides today's settings keep from applying. */
  public int ignoredCount() {
    return ignored.size();
  }

  private static @Nullable String problemOf(KeyOverride override, PolicyRegistry policies) {
    try {
      policies.allowanceFor(policies.withHandle(override.policy()), override);
      return null;
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
  }

  /**
   * Gives a key a tier or limits; the other is empty. Blocks.
   *
   * @throws IllegalArgumentException if it is not valid, or there are too many
   * @throws StoreException if the store fails
   */
  public void set(
      Policy policy, LimitKey limitKey, String tier, String limits, @Nullable Duration ttl) {
    long now = clock.nowMicros();
    KeyOverride override =
        new KeyOverride(
            policy.handle(),
            limitKey.reference(),
            shortened(limitKey.label()),
            tier,
            limits,
            ttl == null ? CheckResult.NEVER : now + TimeUnit.MICROSECONDS.convert(ttl));
    store.registerProbes(policies.allowanceFor(policy, override).limits().list());
    refresh();
    SharedRecords.Item item = override.item(now);
    boolean room = list().size() < MAX_OVERRIDES || find(policy, limitKey.label()) != null;
    if (!room || !fits(item)) {
      throw new IllegalArgumentException(
          "There is room for %,d overrides, in 1 MB. Remove some, or define a tier."
              .formatted(MAX_OVERRIDES));
    }
  }

  /** Blocks, and may throw a {@link StoreException}. */
  public void remove(KeyOverride override) {
    refresh();
    post(new SharedRecords.Item(override.item(0).id(), List.of(), 0));
  }

  /** Reads the record set if it has changed. Blocks, and may throw a {@link StoreException}. */
  public void refresh() {
    exchange(() -> store.read(SharedRecords.RecordSet.OVERRIDES, snapshot));
  }

  /** Puts the overrides on policies that are about to come into force, and then runs that step. */
  public void carryOver(PolicyRegistry next, Runnable bringIntoForce) {
    lock.lock();
    try {
      apply(next);
      bringIntoForce.run();
    } finally {
      lock.unlock();
    }
  }

  void announceReset(Policy policy, LimitKey limitKey) {
    SharedRecords.Item item =
        new SharedRecords.Item(
            RESET + UUID.randomUUID(),
            List.of(policy.handle(), limitKey.reference()),
            RESET_LIFE_MICROS);
    if (!fits(item)) {
      throw new IllegalArgumentException(
          "The counts are reset, but there is no room to tell other nodes' leases. Remove some overrides.");
    }
  }

  /** Posts an item, and returns whether the record set took it. */
  private boolean fits(SharedRecords.Item item) {
    return post(item).items().stream()
        .anyMatch(kept -> kept.id().equals(item.id()) && kept.fields().equals(item.fields()));
  }

  private SharedRecords.Snapshot post(SharedRecords.Item item) {
    return exchange(() -> store.post(SharedRecords.RecordSet.OVERRIDES, item));
  }

  private SharedRecords.Snapshot exchange(Supplier<SharedRecords.Snapshot> call) {
    lock.lock();
    try {
      SharedRecords.Snapshot next = call.get();
      if (next.version() != snapshot.version()) {
        next = withLostOverrides(next);
        long now = clock.nowMicros();
        known =
            next.items().stream()
                .map(item -> KeyOverride.read(item, now))
                .filter(Objects::nonNull)
                .toList();
        apply(policies);
        hearResets(next);
        snapshot = next;
      }
      return next;
    } finally {
      lock.unlock();
    }
  }

  /** Puts this node's overrides back if Redis has lost its data since the last snapshot. */
  private SharedRecords.Snapshot withLostOverrides(SharedRecords.Snapshot next) {
    long now = clock.nowMicros();
    List<SharedRecords.Item> mine = list().stream().map(override -> override.item(now)).toList();
    if (mine.isEmpty() && next.items().isEmpty()) {
      return next;
    }
    int losses = store.dataLosses();
    SharedRecords.Snapshot whole =
        losses == lossesSeen || mine.isEmpty()
            ? next
            : store.addMissing(SharedRecords.RecordSet.OVERRIDES, mine);
    lossesSeen = losses;
    return whole;
  }

  private void hearResets(SharedRecords.Snapshot next) {
    Set<String> heard =
        snapshot.items().stream().map(SharedRecords.Item::id).collect(Collectors.toSet());
    for (SharedRecords.Item item : next.items()) {
      if (item.id().startsWith(RESET) && item.fields().size() >= 2 && !heard.contains(item.id())) {
        policies.all().stream()
            .filter(policy -> policy.handle().equals(item.fields().get(0)))
            .forEach(policy -> onReset.accept(policy, item.fields().get(1)));
      }
    }
  }

  private void apply(PolicyRegistry target) {
    Map<String, List<KeyOverride>> byPolicy =
        list().stream().collect(Collectors.groupingBy(one -> Names.canonical(one.policy())));
    for (Policy policy : target.all()) {
      Map<String, OverrideTable.Row> rows = new HashMap<>();
      for (KeyOverride override :
          byPolicy.getOrDefault(Names.canonical(policy.handle()), List.of())) {
        try {
          Allowance kept = policy.overrides().sameAs(override);
          Allowance allowance = kept != null ? kept : target.allowanceFor(policy, override);
          store.registerProbes(allowance.limits().list());
          rows.put(override.reference(), new OverrideTable.Row(allowance, override.endMicros()));
        } catch (IllegalArgumentException e) {
          // It is reported below.
        }
      }
      policy.setOverrides(new OverrideTable(rows, clock));
    }
    reportIgnored(target);
  }

  /** Warns once of each override that names a policy or a tier which is gone. */
  private void reportIgnored(PolicyRegistry target) {
    Set<String> found = new HashSet<>();
    Map<String, Integer> newByProblem = new TreeMap<>();
    for (KeyOverride override : list()) {
      String problem = problemOf(override, target);
      String id = override.policy() + " " + override.reference();
      if (problem != null && found.add(id) && !ignored.contains(id)) {
        newByProblem.merge(
            "policy '%s'%s. %s"
                .formatted(
                    override.policy(),
                    override.tier().isEmpty() ? "" : " to tier '" + override.tier() + "'",
                    problem),
            1,
            Integer::sum);
      }
    }
    newByProblem.forEach(
        (problem, count) -> log.warn("Ignoring {} override(s) of {}", count, problem));
    ignored = found;
  }

  private static String shortened(String label) {
    return Texts.truncate(label, LONGEST_LABEL);
  }
}
