package dev.ratelimit.admin;

import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Texts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fleet's busiest and most refused keys. Each node posts its own, and a reader adds them up.
 */
public final class TopKeys {

  public static final Duration PERIOD = Duration.ofMinutes(FrequencySketch.MINUTES);

  private static final int POSTED = 25;
  private static final int SHOWN = 20;
  private static final int LONGEST_LABEL = 160;
  private static final int FIELDS = 5;
  private static final String BUSY = "b";
  private static final String REFUSED = "r";

  /** A post rewrites the record set, so each node posts less often in a larger fleet. */
  private static final int NODES_PER_INTERVAL = 5;

  private static final long SHORTEST_LIFE_MICROS = 60_000_000;

  /** One key's estimated count. */
  public record Entry(String policy, String key, String tier, long count) {}

  /**
   * Both lists, highest first.
   *
   * @param nodes how many nodes they are from
   */
  public record Report(int nodes, List<Entry> busiest, List<Entry> mostRefused) {}

  private final AdminStore store;
  private final FrequencySketch all;
  private final FrequencySketch refused;
  private final long intervalMicros;
  private final String node = UUID.randomUUID().toString();
  private volatile boolean watched;
  private volatile int intervalsBetweenPosts = 1;
  private int intervalsSincePost;

  TopKeys(AdminStore store, MicroClock clock, Duration interval) {
    this.store = store;
    this.all = new FrequencySketch(clock);
    this.refused = new FrequencySketch(clock);
    this.intervalMicros = TimeUnit.MICROSECONDS.convert(interval);
  }

  /** Starts counting. Until this is called, no caller's name is kept or sent to the store. */
  public void watch() {
    watched = true;
  }

  /** Returns the fleet's lists, or this node's if the store fails. Blocks. */
  public Report report() {
    SharedRecords.Item own = item();
    List<SharedRecords.Item> items = new ArrayList<>();
    if (store.isSharedAndAvailable()) {
      try {
        items.addAll(store.read(SharedRecords.RecordSet.TOP, SharedRecords.Snapshot.BLANK).items());
      } catch (StoreException e) {
        // The report then covers only this node, which its node count shows.
      }
    }
    items.removeIf(item -> item.id().equals(node));
    items.add(own);
    return new Report(items.size(), sum(items, BUSY), sum(items, REFUSED));
  }

  /** Returns the key with that label, if this node has counted it lately. */
  public @Nullable LimitKey find(Policy policy, String label) {
    return Stream.of(refused, all)
        .flatMap(keys -> keys.counts().keySet().stream())
        .filter(key -> key.policy().equals(policy.handle()) && key.limitKey().label().equals(label))
        .map(FrequencySketch.Key::limitKey)
        .findFirst()
        .orElse(null);
  }

  void count(Charge charge, boolean allowed) {
    if (watched) {
      all.count(charge);
      if (!allowed) {
        refused.count(charge);
      }
    }
  }

  /** Posts this node's keys if a post is due. Blocks, and may throw a {@link StoreException}. */
  void postIfDue() {
    if (watched && store.isShared() && ++intervalsSincePost >= intervalsBetweenPosts) {
      intervalsSincePost = 0;
      SharedRecords.Item item = item();
      if (!item.fields().isEmpty()) {
        intervalsBetweenPosts =
            1 + store.post(SharedRecords.RecordSet.TOP, item).items().size() / NODES_PER_INTERVAL;
      }
    }
  }

  public void clear() {
    all.clear();
    refused.clear();
  }

  private SharedRecords.Item item() {
    return new SharedRecords.Item(
        node,
        Stream.concat(fields(BUSY, all), fields(REFUSED, refused)).toList(),
        SHORTEST_LIFE_MICROS + 2 * intervalMicros * intervalsBetweenPosts);
  }

  private static Stream<String> fields(String list, FrequencySketch keys) {
    return keys.counts().entrySet().stream()
        .sorted(Map.Entry.<FrequencySketch.Key, Long>comparingByValue().reversed())
        .limit(POSTED)
        .flatMap(
            entry ->
                Stream.of(
                    list,
                    entry.getKey().policy(),
                    Texts.truncate(entry.getKey().limitKey().label(), LONGEST_LABEL),
                    entry.getKey().tier(),
                    entry.getValue().toString()));
  }

  private static List<Entry> sum(List<SharedRecords.Item> items, String list) {
    Map<List<String>, Long> counts = new HashMap<>();
    for (SharedRecords.Item item : items) {
      for (int i = 0; i + FIELDS <= item.fields().size(); i += FIELDS) {
        List<String> row = item.fields().subList(i, i + FIELDS);
        if (row.get(0).equals(list) && row.get(4).matches("\\d{1,15}")) {
          counts.merge(row.subList(1, 4), Long.parseLong(row.get(4)), Long::sum);
        }
      }
    }
    return counts.entrySet().stream()
        .map(
            row ->
                new Entry(
                    row.getKey().get(0), row.getKey().get(1), row.getKey().get(2), row.getValue()))
        .sorted(Comparator.comparingLong(Entry::count).reversed().thenComparing(Entry::key))
        .limit(SHOWN)
        .toList();
  }
}
