package dev.ratelimit.limit;

import java.util.Arrays;
import java.util.List;

/**
 * Limits that are charged together.
 *
 * @param text as they were written, for the operator
 * @param list empty if unlimited or blocked
 */
public record Limits(String text, List<Limit> list, boolean blocked) {

  public boolean isUnlimited() {
    return list.isEmpty() && !blocked;
  }

  /** Returns the text of each entry in {@link #list}. */
  public List<String> texts() {
    return Arrays.stream(text.split(","))
        .map(part -> part.replaceAll("[\\s\\p{Zs}]+", " ").strip())
        .filter(part -> !part.isEmpty())
        .toList();
  }
}
