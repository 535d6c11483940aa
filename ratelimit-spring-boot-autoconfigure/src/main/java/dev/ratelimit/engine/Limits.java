package dev.ratelimit.engine;

import dev.ratelimit.store.Limit;
import java.util.List;

/**
 * Limits that are charged together.
 *
 * @param text as they were written, for the operator
 */
public record Limits(String text, List<Limit> list) {

  public static Limits parse(String text) {
    return new Limits(text, LimitParser.parse(text));
  }
}
