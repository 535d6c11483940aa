package dev.ratelimit.store.redis;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Verdict;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Copies overrides from the board without a hash tag to the one with. Version 0.1 used hash tags
 * only where the settings named a Cluster. The old board stays, for nodes that still read it.
 */
final class OverrideMigration {

  /** Keeps an override that has been removed since from being copied again. */
  private static final Boards.Note DONE = new Boards.Note("migrated", List.of(), Verdict.NEVER);

  private OverrideMigration() {}

  static CompletableFuture<?> run(Boards untagged, Boards tagged) {
    return read(untagged)
        .thenCompose(old -> read(tagged).thenCompose(current -> copy(old, current, tagged)));
  }

  private static CompletableFuture<Boards.Page> copy(
      Boards.Page old, Boards.Page current, Boards target) {
    CompletableFuture<Boards.Page> last = CompletableFuture.completedFuture(current);
    if (!old.notes().isEmpty() && !current.has(DONE.id())) {
      for (Boards.Note note : Stream.concat(old.notes().stream(), Stream.of(DONE)).toList()) {
        if (!current.has(note.id())) {
          last = last.thenCompose(previous -> target.post(Boards.Board.OVERRIDES, note));
        }
      }
    }
    return last;
  }

  private static CompletableFuture<Boards.Page> read(Boards boards) {
    return boards.read(Boards.Board.OVERRIDES, Boards.Page.BLANK);
  }
}
