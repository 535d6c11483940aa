package dev.ratelimit.limit;

/** Admits {@code capacity} in each period, counted from the epoch. */
public record FixedWindow(long capacity, long periodMicros) implements Window {

  @Override
  public long endAfter(long micros) {
    return micros - micros % periodMicros + periodMicros;
  }

  @Override
  public String shape() {
    return "fixed-window/" + periodMicros;
  }
}
