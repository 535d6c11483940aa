package dev.ratelimit.web.servlet.form;

/** The server's own limits on a URL-encoded form. */
public record FormLimits(int maxBytes, int maxFields) {

  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 16;

  /** Takes a negative number for no limit. */
  public static FormLimits of(long maxBytes, long maxFields) {
    return new FormLimits(bounded(maxBytes), bounded(maxFields));
  }

  private static int bounded(long limit) {
    return (int) (limit < 0 ? LARGEST_ARRAY : Math.min(limit, LARGEST_ARRAY));
  }
}
