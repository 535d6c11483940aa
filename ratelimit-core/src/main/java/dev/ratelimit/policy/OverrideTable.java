package dev.ratelimit.policy;

import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One policy's overrides, ready for a request to look up. Thread-safe. */
public final class OverrideTable {

  /** For a policy that has not been given a table. Nothing is put in it. */
  static final OverrideTable EMPTY = new OverrideTable(MicroClock.SYSTEM);

  /**
   * The allowances of one key's permanent and temporary overrides.
   *
   * @param endMicros when the temporary allowance ends
   */
  public record Row(@Nullable Allowance permanent, @Nullable Allowance temporary, long endMicros) {}

  /** For each kind of key, by its {@link LimitKey#reference} without the kind's letter. */
  private final Map<LimitKey.Kind, Map<String, Row>> byKind = new EnumMap<>(LimitKey.Kind.class);

  /** The same maps, by the kind's letter. */
  private final Map<String, Map<String, Row>> byLetter = new HashMap<>();

  private final MicroClock clock;

  public OverrideTable(MicroClock clock) {
    this.clock = clock;
    for (LimitKey.Kind kind : LimitKey.Kind.values()) {
      Map<String, Row> rows = new ConcurrentHashMap<>();
      byKind.put(kind, rows);
      byLetter.put(LimitKey.reference(kind, "").substring(0, 1), rows);
    }
  }

  /** Returns the allowance of the key's override, or null if it has none. */
  public @Nullable Allowance find(LimitKey limitKey) {
    LimitKey.Kind kind = limitKey.kind();
    Map<String, Row> rows = byKind.get(kind);
    if (rows == null || rows.isEmpty()) {
      return null;
    }
    Row row = rows.get(LimitKey.idInReference(kind, limitKey.id()));
    if (row == null) {
      return null;
    }
    return row.temporary != null && clock.nowMicros() < row.endMicros
        ? row.temporary
        : row.permanent;
  }

  /** Replaces the overrides of the key with that {@link LimitKey#reference}. */
  public void put(String reference, Row row) {
    Map<String, Row> rows = reference.isEmpty() ? null : byLetter.get(reference.substring(0, 1));
    if (rows != null) {
      rows.compute(
          reference.substring(1),
          (id, old) -> row.permanent == null && row.temporary == null ? null : row);
    }
  }
}
