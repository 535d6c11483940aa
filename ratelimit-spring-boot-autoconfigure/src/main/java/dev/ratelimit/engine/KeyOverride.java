package dev.ratelimit.engine;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Sha256;
import dev.ratelimit.store.Verdict;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An operator's tier or limits for one key under one policy.
 *
 * @param policy the policy's {@linkplain Policy#handle handle}
 * @param reference the subject's {@link Subject#reference}
 * @param tier empty if it has limits
 * @param limits empty if it has a tier
 * @param endMicros on this node's clock, or {@link Verdict#NEVER}
 */
public record KeyOverride(
    String policy, String reference, String label, String tier, String limits, long endMicros) {

  private static final String ID = "override:";
  private static final int FIELDS = 5;

  /** Returns null if the note is no override. */
  static @Nullable KeyOverride read(Boards.Note note, long now) {
    List<String> fields = note.fields();
    return !note.id().startsWith(ID) || fields.size() < FIELDS
        ? null
        : new KeyOverride(
            fields.get(0),
            fields.get(1),
            fields.get(2),
            fields.get(3),
            fields.get(4),
            Boards.Note.endOf(note.lifeMicros(), now));
  }

  /** Returns the note that stores it; once it has ended, the note that removes it. */
  Boards.Note note(long now) {
    return new Boards.Note(
        ID + Sha256.hex(Names.canonical(policy) + " " + reference).substring(0, 32),
        List.of(policy, reference, label, tier, limits),
        Math.max(0, Boards.Note.lifeOf(endMicros, now)));
  }

  boolean isUnder(Policy other) {
    return Names.canonical(policy).equals(Names.canonical(other.handle()));
  }

  /** Returns when it ends, or null if it does not. */
  public @Nullable Instant end() {
    return endMicros == Verdict.NEVER ? null : Instant.EPOCH.plus(endMicros, ChronoUnit.MICROS);
  }
}
