package dev.ratelimit.admin;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Names;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's copy of the overrides. A change touches only its own key. Requests take no lock: they
 * read the {@link OverrideTables}.
 */
final class LocalOverrides {

  private static final Logger log = LoggerFactory.getLogger(LocalOverrides.class);

  private record End(long micros, OverrideIds ids) {}

  private record Label(String policy, String label) {
    Label {
      policy = Names.canonical(policy);
    }
  }

  private final MicroClock clock;
  private final Consumer<List<Limit>> onLimitsInUse;

  /** The key that changed last comes last. */
  private final Map<OverrideIds, KeyOverrides> byKey = new LinkedHashMap<>();

  private final Map<Label, OverrideIds> byLabel = new HashMap<>();
  private final NavigableSet<End> ends =
      new TreeSet<>(Comparator.comparingLong(End::micros).thenComparing(end -> end.ids.digest()));

  /** The keys with an override that today's settings keep from applying. */
  private final Set<OverrideIds> ignored = ConcurrentHashMap.newKeySet();

  private final Map<String, Integer> unreportedProblems = new TreeMap<>();
  private OverrideTables tables;

  LocalOverrides(PolicyRegistry policies, MicroClock clock, Consumer<List<Limit>> onLimitsInUse) {
    this.clock = clock;
    this.onLimitsInUse = onLimitsInUse;
    this.tables = new OverrideTables(policies, clock, onLimitsInUse, null);
    tables.install();
  }

  /** Returns how many keys have an override. */
  synchronized int keyCount() {
    dropEnded();
    return byKey.size();
  }

  int ignoredCount() {
    return ignored.size();
  }

  synchronized boolean has(OverrideIds ids) {
    dropEnded();
    return byKey.containsKey(ids);
  }

  synchronized KeyOverrides find(String policy, String label) {
    dropEnded();
    return byKey.getOrDefault(byLabel.get(new Label(policy, label)), KeyOverrides.NONE);
  }

  synchronized List<KeyOverride> all() {
    dropEnded();
    return byKey.values().stream().flatMap(KeyOverrides::stream).toList();
  }

  /**
   * Returns the overrides of at most {@code keys} keys: ignored ones first, then the most recently
   * changed.
   */
  synchronized List<KeyOverride> sample(int keys) {
    dropEnded();
    List<OverrideIds> first = ignored.stream().limit(keys).toList();
    Stream<OverrideIds> others =
        byKey.keySet().stream()
            .filter(ids -> !ignored.contains(ids))
            .skip(Math.max(0, byKey.size() - ignored.size() - (keys - first.size())));
    return Stream.concat(first.stream(), others)
        .flatMap(ids -> byKey.getOrDefault(ids, KeyOverrides.NONE).stream())
        .toList();
  }

  synchronized @Nullable String problemOf(KeyOverride override) {
    return tables.problemOf(override);
  }

  /** Applies one change. Items that are not overrides are ignored. */
  synchronized void apply(Item item, long now) {
    OverrideIds ids = OverrideIds.ofItem(item.id());
    if (ids != null) {
      put(ids, with(byKey.getOrDefault(ids, KeyOverrides.NONE), ids, item, now));
    }
  }

  /** Replaces the copy with the store's contents. An override that stays is in force throughout. */
  synchronized void replaceAll(List<Item> items, long now) {
    Map<OverrideIds, KeyOverrides> next = new HashMap<>();
    byKey.keySet().forEach(ids -> next.put(ids, KeyOverrides.NONE));
    for (Item item : items) {
      OverrideIds ids = OverrideIds.ofItem(item.id());
      if (ids != null) {
        next.put(ids, with(next.getOrDefault(ids, KeyOverrides.NONE), ids, item, now));
      }
    }
    next.forEach(this::put);
  }

  /** Installs the overrides on these policies, unless they are installed already. */
  synchronized void applyTo(PolicyRegistry policies) {
    dropEnded();
    if (!tables.areFor(policies.all())) {
      tables = new OverrideTables(policies, clock, onLimitsInUse, tables);
      byKey.forEach((ids, overrides) -> enforce(ids, overrides.any(), overrides));
      tables.install();
    }
    unreportedProblems.forEach(
        (problem, count) -> log.warn("Ignoring {} override(s) of {}", count, problem));
    unreportedProblems.clear();
  }

  private static KeyOverrides with(KeyOverrides old, OverrideIds ids, Item item, long now) {
    if (item.id().equals(ids.permanent())) {
      return new KeyOverrides(KeyOverride.read(item, now), old.temporary());
    }
    return item.id().equals(ids.temporary())
        ? new KeyOverrides(old.permanent(), KeyOverride.read(item, now))
        : old;
  }

  private void put(OverrideIds ids, KeyOverrides next) {
    KeyOverrides old = byKey.getOrDefault(ids, KeyOverrides.NONE);
    if (next.equals(old)) {
      return;
    }
    byKey.remove(ids);
    if (!old.isEmpty()) {
      byLabel.remove(new Label(old.any().policy(), old.any().label()), ids);
    }
    if (old.temporary() != null) {
      ends.remove(new End(old.temporary().endMicros(), ids));
    }
    if (!next.isEmpty()) {
      byKey.put(ids, next);
      byLabel.put(new Label(next.any().policy(), next.any().label()), ids);
    }
    if (next.temporary() != null) {
      ends.add(new End(next.temporary().endMicros(), ids));
    }
    enforce(ids, (next.isEmpty() ? old : next).any(), next);
  }

  private void enforce(OverrideIds ids, KeyOverride ofKey, KeyOverrides overrides) {
    tables.put(ofKey, overrides);
    for (KeyOverride override : overrides.stream().toList()) {
      String problem = tables.problemOf(override);
      if (problem != null) {
        if (ignored.add(ids)) {
          String tier = override.tier().isEmpty() ? "" : " to tier '" + override.tier() + "'";
          unreportedProblems.merge(
              "policy '%s'%s. %s".formatted(override.policy(), tier, problem), 1, Integer::sum);
        }
        return;
      }
    }
    ignored.remove(ids);
  }

  private void dropEnded() {
    long now = clock.nowMicros();
    while (!ends.isEmpty() && ends.first().micros() <= now) {
      OverrideIds ids = ends.first().ids();
      put(ids, new KeyOverrides(byKey.getOrDefault(ids, KeyOverrides.NONE).permanent(), null));
    }
  }
}
