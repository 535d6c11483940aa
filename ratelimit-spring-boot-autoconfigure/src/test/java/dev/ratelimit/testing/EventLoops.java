package dev.ratelimit.testing;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import reactor.blockhound.BlockHound;

/** Has BlockHound note each time that this project's code blocks an event loop. */
public final class EventLoops {

  private static final Queue<Throwable> blocked = new ConcurrentLinkedQueue<>();

  /** What the limiter blocks through. Other libraries answer for themselves. */
  private static final Pattern PLUMBING =
      Pattern.compile(
          "(java|jdk|sun|reactor\\.(blockhound|core)|io\\.lettuce|redis\\.clients)\\..*|.*\\.EventLoops");

  static {
    BlockHound.builder()
        .loadIntegrations()
        .blockingMethodCallback(
            method -> {
              Throwable call = new IllegalStateException("An event loop called " + method);
              if (!method.getName().matches("yield0?|onSpinWait") && isOurs(call.getStackTrace())) {
                blocked.add(call);
              }
            })
        .install();
  }

  private EventLoops() {}

  public static void watch() {}

  /** Fails if one was blocked since the last call. */
  public static void assertNeverBlocked() {
    Throwable first = blocked.poll();
    blocked.clear();
    if (first != null) {
      throw new AssertionError(first.getMessage(), first);
    }
  }

  private static boolean isOurs(StackTraceElement[] frames) {
    for (int i = 1; i < frames.length; i++) {
      String type = frames[i].getClassName();
      if (!PLUMBING.matcher(type).matches()) {
        return type.startsWith("dev.ratelimit.");
      } else if (frames[i - 1].getClassName().endsWith(".ReentrantLock")) {
        // Two threads met in a pool's or a queue's own short lock.
        return false;
      }
    }
    return false;
  }
}
