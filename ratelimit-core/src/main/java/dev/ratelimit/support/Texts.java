package dev.ratelimit.support;

/** Shortens text for messages and labels. */
public final class Texts {

  private Texts() {}

  /**
   * Cuts text to a length. The result is part of the stored format, because the labels of overrides
   * are stored this way.
   */
  public static String truncate(String text, int length) {
    return text.length() > length ? text.substring(0, length) + " (truncated)..." : text;
  }
}
