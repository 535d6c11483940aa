package dev.ratelimit.limit;

/** Estimates a {@link SlidingLog} from the counts of two fixed windows. */
public record SlidingCounter(long capacity, long periodMicros) implements Limit {

  @Override
  public String shape() {
    return "sliding-window-counter/" + periodMicros;
  }
}
