package dev.ratelimit.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * Warms every contender up, then lets them take turns, so that drift in the machine hits all alike.
 */
final class Rounds {

  private static final int WARM_UP = 2;
  private static final int MEASURED = 5;
  private static final Duration LENGTH = Duration.ofSeconds(2);

  /** Runs one contender for a time. */
  interface Turn<C, R> {
    R run(C contender, Duration length) throws Exception;
  }

  private Rounds() {}

  /** Returns each contender's results, from the slowest to the fastest. */
  static <C, R> Map<C, List<R>> run(List<C> contenders, Turn<C, R> turn, ToDoubleFunction<R> speed)
      throws Exception {
    Map<C, List<R>> results = new LinkedHashMap<>();
    for (int round = -WARM_UP; round < MEASURED; round++) {
      for (C contender : contenders) {
        R result = turn.run(contender, LENGTH);
        if (round >= 0) {
          results.computeIfAbsent(contender, unused -> new ArrayList<>()).add(result);
        }
      }
    }
    results.values().forEach(list -> list.sort(Comparator.comparingDouble(speed)));
    return results;
  }

  static <R> R median(List<R> sorted) {
    return sorted.get(sorted.size() / 2);
  }

  /** Returns the whole machine's CPU time for one request, at the median speed. */
  static double cpuMicros(List<Double> sorted) {
    return Runtime.getRuntime().availableProcessors() * 1e6 / median(sorted);
  }

  /** Returns the median speed, and the range. */
  static <R> String speeds(List<R> sorted, ToDoubleFunction<R> speed) {
    return String.format(
        Locale.ROOT,
        "%,.1fk (%,.1f–%,.1f)",
        speed.applyAsDouble(median(sorted)) / 1e3,
        speed.applyAsDouble(sorted.get(0)) / 1e3,
        speed.applyAsDouble(sorted.get(sorted.size() - 1)) / 1e3);
  }
}
