package dev.ratelimit.benchmarks;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws the main comparisons as bars, each panel to its own scale. */
final class Chart {
  private static final List<String> SHOWN =
      List.of(
          "Exact, 10,000 keys",
          "Exact, one hot key",
          "Exact, one refused key",
          "Reactive, 10,000 keys",
          "Reactive, one hot key",
          "Leased, 10,000 keys",
          "HTTP");
  private static final Map<String, Map<String, Double>> PANELS = new LinkedHashMap<>();
  private static final int ROW = 20;
  private static final int BARS_FROM = 290;
  private static final int LONGEST_BAR = 380;

  private Chart() {}

  static void add(String panel, String contender, double perSecond) {
    if (SHOWN.contains(panel)) {
      PANELS.computeIfAbsent(panel, unused -> new LinkedHashMap<>()).put(contender, perSecond);
    }
  }

  static String draw() {
    StringBuilder body = new StringBuilder();
    int y = 0;
    for (Map.Entry<String, Map<String, Double>> panel : PANELS.entrySet()) {
      y += ROW * 3 / 2;
      body.append(
          format(
              "<text x='12' y='%d' font-weight='bold'>%s: thousands a second</text>%n",
              y, panel.getKey()));
      double most = Collections.max(panel.getValue().values());
      for (Map.Entry<String, Double> bar : panel.getValue().entrySet()) {
        y += ROW;
        double width = LONGEST_BAR * bar.getValue() / most;
        String colour = bar.getKey().startsWith(Starter.NAME) ? "#1f6feb" : "#aab2bb";
        body.append(
                format(
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>",
                    BARS_FROM - 8, y, bar.getKey().replace("`", "")))
            .append(
                format(
                    "<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>",
                    BARS_FROM, y - 12, width, colour))
            .append(
                format(
                    "<text x='%.1f' y='%d'>%,.0f</text>%n",
                    BARS_FROM + width + 6, y, bar.getValue() / 1e3));
      }
    }
    return format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='%d' font-family='sans-serif' font-size='12' fill='#1f2328'>%n"
            + "<rect width='100%%' height='100%%' fill='white'/>%n%s</svg>%n",
        y + ROW, body);
  }

  @com.google.errorprone.annotations.FormatMethod
  private static String format(String layout, Object... values) {
    return String.format(Locale.ROOT, layout, values);
  }
}
