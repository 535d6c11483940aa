package dev.ratelimit.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Locale;
import java.util.stream.Collectors;

/** Prints Markdown as results come in, and keeps a copy in the build directory. */
final class Report {
  static final Path DIRECTORY = Path.of(System.getProperty("benchmark.results", "."));

  private static final StringBuilder TEXT = new StringBuilder();

  private Report() {}

  static void line(String text) {
    System.out.println(text);
    TEXT.append(text).append('\n');
  }

  static void table(String title, String... columns) {
    line("\n### " + title + "\n");
    row((Object[]) columns);
    row(Collections.nCopies(columns.length, "---").toArray());
  }

  static void row(Object... cells) {
    line(
        Arrays.stream(cells)
            .map(
                cell ->
                    cell instanceof Double number
                        ? String.format(Locale.ROOT, number < 100 ? "%.2f" : "%,.0f", number)
                        : cell.toString())
            .collect(Collectors.joining(" | ", "| ", " |")));
  }

  static void save() throws IOException {
    Files.writeString(DIRECTORY.resolve("results.md"), TEXT);
    Files.writeString(DIRECTORY.resolve("benchmarks.svg"), Chart.draw());
  }
}
