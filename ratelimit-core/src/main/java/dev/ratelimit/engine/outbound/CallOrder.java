package dev.ratelimit.engine.outbound;

import dev.ratelimit.support.Scheduler;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Orders this node's outbound calls with the same key. While no call is waiting, all of them ask
 * the store at once. Otherwise only the oldest keeps asking. Calls are then sent roughly in order,
 * and the load on the store does not grow with their number.
 *
 * <p>Its size is bounded by the store's queue and the wait queue.
 */
final class CallOrder {

  /**
   * Each success wakes two calls, so concurrency doubles until one is refused. Waking one would
   * limit throughput to one call for each round trip.
   */
  private static final int WOKEN_BY_A_SUCCESS = 2;

  private final Scheduler scheduler;
  private final Map<ClientKey, Line> lines = new HashMap<>();

  private static final class Line {
    final NavigableSet<Place> places =
        new TreeSet<>(Comparator.comparingLong(place -> place.number));
    int waiting;
  }

  /**
   * One call's place in a line. The oldest call of a line is always asking, or has a wake-up
   * scheduled.
   */
  static final class Place {
    private final ClientKey key;
    private final long number;
    private @Nullable Line line;
    private boolean waiting;

    /** Set while it waits for an older call to leave. */
    private @Nullable CompletableFuture<Boolean> turn;

    /** A lower number is an older call. */
    Place(ClientKey key, long number) {
      this.key = key;
      this.number = number;
    }
  }

  CallOrder(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Enters a call. Returns its turn, or null if it may ask now. */
  synchronized @Nullable CompletableFuture<Boolean> join(Place place) {
    Line line = lines.computeIfAbsent(place.key, key -> new Line());
    line.places.add(place);
    place.line = line;
    return line.waiting > 0 ? startWaiting(place) : null;
  }

  /**
   * Returns the next turn of a refused call, or null if it is the oldest and must schedule its own
   * retry.
   */
  synchronized @Nullable CompletableFuture<Boolean> refused(Place place) {
    return startWaiting(place);
  }

  /** Notes that a call has had its turn. */
  synchronized void asking(Place place) {
    if (place.waiting && place.line != null) {
      place.waiting = false;
      place.line.waiting--;
    }
  }

  /** Takes a call out, if it is in, and passes on the turn. */
  synchronized void leave(Place place, boolean admitted) {
    Line line = place.line;
    if (line == null) {
      return;
    }
    asking(place);
    place.line = null;
    place.turn = null;
    line.places.remove(place);
    if (line.places.isEmpty()) {
      lines.remove(place.key);
    } else if (admitted && line.waiting > 0) {
      line.places.stream()
          .filter(next -> next.turn != null)
          .limit(WOKEN_BY_A_SUCCESS)
          .forEach(this::wake);
    } else {
      wake(line.places.first());
    }
  }

  private @Nullable CompletableFuture<Boolean> startWaiting(Place place) {
    Line line = place.line;
    if (line == null) {
      return null;
    }
    if (!place.waiting) {
      place.waiting = true;
      line.waiting++;
    }
    place.turn = line.places.first().equals(place) ? null : new CompletableFuture<>();
    return place.turn;
  }

  /**
   * Wakes the call on the timer's thread, so that a long line of calls cannot overflow the stack.
   */
  private void wake(Place place) {
    CompletableFuture<Boolean> turn = place.turn;
    if (turn != null) {
      place.turn = null;
      scheduler.schedule(() -> turn.complete(true), 0);
    }
  }
}
