package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where nodes leave notes for each other. Thread-safe; no method blocks. */
public interface Boards {

  /** The boards. Their names are part of the stored format. */
  enum Board {
    OVERRIDES,
    TOP,
    /** For the test of whether a Redis is sharded. */
    LAYOUT
  }

  /**
   * One entry of a board.
   *
   * @param lifeMicros how much longer it stays, or {@link Verdict#NEVER}
   */
  record Note(String id, List<String> fields, long lifeMicros) {
    public static long endOf(long lifeMicros, long nowMicros) {
      return Math.min(nowMicros + lifeMicros, Verdict.NEVER);
    }

    public static long lifeOf(long endMicros, long nowMicros) {
      return endMicros >= Verdict.NEVER ? Verdict.NEVER : endMicros - nowMicros;
    }
  }

  /**
   * A board's live notes, oldest first.
   *
   * @param version differs after each change; 0 for a board that is not stored
   */
  record Page(long version, List<Note> notes) {
    public static final Page BLANK = new Page(0, List.of());

    public boolean has(String noteId) {
      return notes.stream().anyMatch(note -> note.id().equals(noteId));
    }
  }

  /** Returns the board, or the very page that the caller knows if nothing has been posted since. */
  CompletableFuture<Page> read(Board board, Page known);

  /**
   * Puts a note in place of the one with its id; one with no life only removes that. Returns the
   * board, which lacks the note if it is full.
   */
  CompletableFuture<Page> post(Board board, Note note);
}
