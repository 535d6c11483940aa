package dev.ratelimit.support;

/** Shortens text for messages and labels. */
public final class Texts {

  private Texts() {}

  /**
   * Labels of overrides are stored and compared in this form, so it is part of the stored format.
   */
  public static String truncate(String text, int length) {
    return text.length() > length ? text.substring(0, length) + " (truncated)..." : text;
  }
}
