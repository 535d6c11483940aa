package dev.ratelimit.benchmarks;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.support.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Draws {@code docs/algorithms.svg}, and prints the sliding counter's error against the log. */
public final class AlgorithmFigure {

  private static final int SECONDS = 240;
  private static final int BAR_SECONDS = 2;
  private static final int LEFT = 220;
  private static final int PIXELS_A_SECOND = 3;
  private static final int ROW_HEIGHT = 84;
  private static final int TOP = 44;
  private static final double PIXELS_A_REQUEST = 3;

  private AlgorithmFigure() {}

  public static void main(String[] args) throws IOException {
    Files.writeString(Path.of("..", "docs", "algorithms.svg"), draw());
    Report.table(
        "The counter against the log: 100/min for a day",
        "Traffic",
        "Admitted in all",
        "Busiest minute");
    Random random = new Random(1);
    compare("random, at the limit", arrivals(random, 100, 1));
    compare("random, at twice the limit", arrivals(random, 200, 1));
    compare("bursts of 50, at the limit", arrivals(random, 100, 50));
    compare("bursts of 50, at twice the limit", arrivals(random, 200, 50));
  }

  private static String draw() {
    // A trickle; a burst across the turn of a minute; a pause; and a steady three times the limit.
    double[] traffic =
        Stream.of(evenly(0, 50, 10), evenly(54, 66, 120), evenly(66, 100, 7), evenly(150, 220, 140))
            .flatMapToDouble(part -> part)
            .toArray();
    int height = TOP + Algorithm.values().length * ROW_HEIGHT + 34;
    StringBuilder svg = new StringBuilder();
    svg.append(
        "<svg xmlns='http://www.w3.org/2000/svg' width='960' height='"
            + height
            + "' font-family='sans-serif' font-size='13'>\n");
    svg.append("<rect width='100%' height='100%' fill='white'/>\n");
    svg.append(text(16, 26, "bold", "40/min under the same traffic"));
    svg.append(bar(640, 27, 12, 12, "#1f6feb"))
        .append(text(658, 26, "normal", "reaches the handler"));
    svg.append(bar(810, 27, 12, 12, "#f0b7b0")).append(text(828, 26, "normal", "refused"));
    for (int second = 0; second <= SECONDS; second += 60) {
      int x = LEFT + second * PIXELS_A_SECOND;
      svg.append(bar(x, height - 28, 1, height - 28 - TOP, "#d0d7de"))
          .append(text(x - 13, height - 12, "normal", second / 60 + ":00"));
    }
    int baseline = TOP;
    for (Algorithm algorithm : Algorithm.values()) {
      baseline += ROW_HEIGHT;
      svg.append(row(algorithm, traffic, baseline));
    }
    return svg.append("</svg>\n").toString();
  }

  private static String row(Algorithm algorithm, double[] traffic, int baseline) {
    List<Replay.Outcome> outcomes =
        Replay.of(
            algorithm, algorithm == Algorithm.LEAKY_BUCKET ? "40/min queue 10" : "40/min", traffic);
    double[] admitted = Replay.admittedSeconds(outcomes);
    StringBuilder svg = new StringBuilder();
    svg.append(
        text(
            16,
            baseline - 38,
            "bold",
            Names.ofConstant(algorithm)
                + (algorithm == Algorithm.LEAKY_BUCKET ? ", queue 10" : "")));
    svg.append(
        text(16, baseline - 20, "normal", "admits " + admitted.length + " of " + traffic.length));
    svg.append(
        text(
            16,
            baseline - 3,
            "normal",
            "at most " + Replay.busiestMinute(admitted) + " in any minute"));
    svg.append(bar(LEFT, baseline + 1, SECONDS * PIXELS_A_SECOND, 1, "#57606a"));
    Map<Integer, List<Replay.Outcome>> bars =
        outcomes.stream()
            .collect(
                Collectors.groupingBy(
                    outcome -> (int) outcome.second() / BAR_SECONDS,
                    TreeMap::new,
                    Collectors.toList()));
    bars.forEach(
        (index, inBar) -> {
          int width = BAR_SECONDS * PIXELS_A_SECOND;
          svg.append(
              bar(
                  LEFT + index * width,
                  baseline,
                  width - 1,
                  inBar.size() * PIXELS_A_REQUEST,
                  "#f0b7b0"));
          svg.append(
              bar(
                  LEFT + index * width,
                  baseline,
                  width - 1,
                  Replay.admittedSeconds(inBar).length * PIXELS_A_REQUEST,
                  "#1f6feb"));
        });
    return svg.toString();
  }

  private static void compare(String name, double[] traffic) {
    double[] log =
        Replay.admittedSeconds(Replay.of(Algorithm.SLIDING_WINDOW_LOG, "100/min", traffic));
    double[] counter =
        Replay.admittedSeconds(Replay.of(Algorithm.SLIDING_WINDOW_COUNTER, "100/min", traffic));
    Report.row(
        name,
        String.format(Locale.ROOT, "%+.1f%%", 100.0 * counter.length / log.length - 100),
        Replay.busiestMinute(counter) + " against " + Replay.busiestMinute(log));
  }

  /** A day of bursts that arrive independently of each other. */
  private static double[] arrivals(Random random, double perMinute, int burst) {
    return DoubleStream.iterate(
            0,
            second -> second < 86_400,
            second -> second + random.nextExponential() * 60 * burst / perMinute)
        .flatMap(second -> DoubleStream.generate(() -> second).limit(burst))
        .toArray();
  }

  private static DoubleStream evenly(double from, double to, int requests) {
    return IntStream.range(0, requests).mapToDouble(i -> from + (to - from) * i / requests);
  }

  private static String bar(int x, int bottom, int width, double height, String colour) {
    return String.format(
        Locale.ROOT,
        "<rect x='%d' y='%.1f' width='%d' height='%.1f' fill='%s'/>\n",
        x,
        bottom - height,
        width,
        height,
        colour);
  }

  private static String text(int x, int y, String weight, String words) {
    return "<text x='"
        + x
        + "' y='"
        + y
        + "' font-weight='"
        + weight
        + "' fill='#1f2328'>"
        + words
        + "</text>\n";
  }
}
