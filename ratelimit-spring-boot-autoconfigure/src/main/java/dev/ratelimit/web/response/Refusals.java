package dev.ratelimit.web.response;

import dev.ratelimit.RateLimitExceededException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every web stack needs to know to answer a refusal in place of the application. */
public final class Refusals {

  private static final int MAX_CAUSES = 16;
  private static final Pattern DISCARDED_HEADERS =
      Pattern.compile(
          "(?i)content-(type|length|encoding|disposition|range|language)|etag|last-modified|x-ratelimit-.*|ratelimit(-policy)?");

  private Refusals() {}

  /** Returns the failure if it is a refusal, else the refusal that caused it, else null. */
  public static @Nullable RateLimitExceededException behind(Throwable failure) {
    return causes(failure)
        .filter(RateLimitExceededException.class::isInstance)
        .map(RateLimitExceededException.class::cast)
        .findFirst()
        .orElse(null);
  }

  /** Returns the failure and its causes. */
  public static Stream<Throwable> causes(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
  }

  /**
   * Returns whether a refusal keeps a header that is already set, such as a cookie or a security
   * header.
   */
  public static boolean keepsHeader(String name) {
    return !DISCARDED_HEADERS.matcher(name).matches();
  }
}
