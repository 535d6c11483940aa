package dev.ratelimit.benchmarks;

import java.util.Arrays;
import java.util.Collections;
import java.util.Locale;
import java.util.stream.Collectors;

/** Prints Markdown tables as results come in. */
final class Report {

  private Report() {}

  static void table(String title, String... columns) {
    System.out.println("\n### " + title + "\n");
    row((Object[]) columns);
    row(Collections.nCopies(columns.length, "---").toArray());
  }

  static void row(Object... cells) {
    System.out.println(
        Arrays.stream(cells)
            .map(
                cell ->
                    cell instanceof Double number
                        ? String.format(Locale.ROOT, number < 100 ? "%.2f" : "%,.0f", number)
                        : cell.toString())
            .collect(Collectors.joining(" | ", "| ", " |")));
  }
}
