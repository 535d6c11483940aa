package dev.ratelimit.testing;

import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The threads that are in the waiting room. */
public final class Waiters {
  private Waiters() {}

  public static List<Thread> threads() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(
            thread ->
                Arrays.stream(thread.getValue())
                    .anyMatch(frame -> frame.getClassName().endsWith(".WaitingRoom")))
        .map(Map.Entry::getKey)
        .toList();
  }
}
