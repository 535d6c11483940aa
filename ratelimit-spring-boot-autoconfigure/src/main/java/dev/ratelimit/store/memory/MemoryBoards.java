package dev.ratelimit.store.memory;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.MicroClock;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The twin of {@code board.lua}, for one node. Those who post to it bound it. */
final class MemoryBoards implements Boards {

  private record Posted(Note note, long endMicros) {}

  private final MicroClock clock;
  private final Map<Board, Map<String, Posted>> boards = new EnumMap<>(Board.class);
  private long version;

  MemoryBoards(MicroClock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized CompletableFuture<Page> read(Board board, Page known) {
    return CompletableFuture.completedFuture(known.version() == version ? known : page(board));
  }

  @Override
  public synchronized CompletableFuture<Page> post(Board board, Note note) {
    notesOn(board).remove(note.id());
    notesOn(board)
        .put(note.id(), new Posted(note, Note.endOf(note.lifeMicros(), clock.nowMicros())));
    version++;
    return CompletableFuture.completedFuture(page(board));
  }

  synchronized void clear() {
    boards.clear();
    version++;
  }

  private Page page(Board board) {
    long now = clock.nowMicros();
    Collection<Posted> posted = notesOn(board).values();
    posted.removeIf(one -> one.endMicros <= now);
    return new Page(
        version,
        posted.stream()
            .map(one -> new Note(one.note.id(), one.note.fields(), Note.lifeOf(one.endMicros, now)))
            .toList());
  }

  private Map<String, Posted> notesOn(Board board) {
    return boards.computeIfAbsent(board, unused -> new LinkedHashMap<>());
  }
}
