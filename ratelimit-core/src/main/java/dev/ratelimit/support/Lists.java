package dev.ratelimit.support;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** List operations for the path of every request, where a stream or an iterator costs too much. */
public final class Lists {
  private Lists() {}

  public static <T> boolean any(List<T> list, Predicate<T> test) {
    for (int i = 0; i < list.size(); i++) {
      if (test.test(list.get(i))) {
        return true;
      }
    }
    return false;
  }

  public static <T> List<T> concat(List<T> first, List<T> second) {
    List<T> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }
}
