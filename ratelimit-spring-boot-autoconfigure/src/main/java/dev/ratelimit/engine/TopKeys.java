package dev.ratelimit.engine;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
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
import org.springframework.util.StringUtils;

/**
 * The fleet's busiest and most refused keys. Each node posts its own, and a reader adds them up.
 */
public final class TopKeys {

  public static final Duration PERIOD = Duration.ofMinutes(HeavyKeys.MINUTES);

  private static final int POSTED = 25;
  private static final int SHOWN = 20;
  private static final int LONGEST_LABEL = 160;
  private static final int FIELDS = 5;
  private static final String BUSY = "b";
  private static final String REFUSED = "r";

  /** A post rewrites the board, so each node posts less often in a larger fleet. */
  private static final int NODES_PER_TURN = 5;

  private static final long SHORTEST_LIFE_MICROS = 60_000_000;

  /** One key's estimated count. */
  public record Entry(String policy, String key, String tier, long count) {}

  /**
   * Both lists, highest first.
   *
   * @param nodes how many nodes they are from
   */
  public record Report(int nodes, List<Entry> busiest, List<Entry> mostRefused) {}

  private final Stores stores;
  private final HeavyKeys all;
  private final HeavyKeys refused;
  private final long turnMicros;
  private final String node = UUID.randomUUID().toString();
  private volatile boolean watched;
  private volatile int turnsBetweenPosts = 1;
  private int turnsSincePost;

  TopKeys(Stores stores, MicroClock clock, Duration turn) {
    this.stores = stores;
    this.all = new HeavyKeys(clock);
    this.refused = new HeavyKeys(clock);
    this.turnMicros = TimeUnit.MICROSECONDS.convert(turn);
  }

  /** Starts counting. Where nobody can ask, no caller's name is kept or sent to the store. */
  public void watch() {
    watched = true;
  }

  /** Returns the fleet's lists, or this node's if the store fails. Blocks. */
  public Report report() {
    Boards.Note own = note();
    List<Boards.Note> notes = new ArrayList<>();
    if (stores.isRemote() && stores.boardsAreUp()) {
      try {
        notes.addAll(stores.read(Boards.Board.TOP, Boards.Page.BLANK).notes());
      } catch (StoreException e) {
        // The number of nodes shows it.
      }
    }
    notes.removeIf(note -> note.id().equals(node));
    notes.add(own);
    return new Report(notes.size(), sum(notes, BUSY), sum(notes, REFUSED));
  }

  /** Returns the subject with that label, if this node has counted it lately. */
  public @Nullable Subject find(Policy policy, String label) {
    return Stream.of(refused, all)
        .flatMap(keys -> keys.counts().keySet().stream())
        .filter(key -> key.policy().equals(policy.handle()) && key.subject().label().equals(label))
        .map(HeavyKeys.Key::subject)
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

  /** Posts this node's keys, if it is its turn. Blocks, and may throw a {@link StoreException}. */
  void takeTurn() {
    if (watched && stores.isRemote() && ++turnsSincePost >= turnsBetweenPosts) {
      turnsSincePost = 0;
      Boards.Note note = note();
      if (!note.fields().isEmpty()) {
        turnsBetweenPosts = 1 + stores.post(Boards.Board.TOP, note).notes().size() / NODES_PER_TURN;
      }
    }
  }

  void clear() {
    all.clear();
    refused.clear();
  }

  private Boards.Note note() {
    return new Boards.Note(
        node,
        Stream.concat(fields(BUSY, all), fields(REFUSED, refused)).toList(),
        SHORTEST_LIFE_MICROS + 2 * turnMicros * turnsBetweenPosts);
  }

  private static Stream<String> fields(String list, HeavyKeys keys) {
    return keys.counts().entrySet().stream()
        .sorted(Map.Entry.<HeavyKeys.Key, Long>comparingByValue().reversed())
        .limit(POSTED)
        .flatMap(
            entry ->
                Stream.of(
                    list,
                    entry.getKey().policy(),
                    StringUtils.truncate(entry.getKey().subject().label(), LONGEST_LABEL),
                    entry.getKey().tier(),
                    entry.getValue().toString()));
  }

  private static List<Entry> sum(List<Boards.Note> notes, String list) {
    Map<List<String>, Long> counts = new HashMap<>();
    for (Boards.Note note : notes) {
      for (int i = 0; i + FIELDS <= note.fields().size(); i += FIELDS) {
        List<String> row = note.fields().subList(i, i + FIELDS);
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
