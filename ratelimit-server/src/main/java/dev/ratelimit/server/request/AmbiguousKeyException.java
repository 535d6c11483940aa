package dev.ratelimit.server.request;

/**
 * A request has different values for what a policy counts by. It must be refused, since the limiter
 * could count one value while the application uses another.
 */
public final class AmbiguousKeyException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  public AmbiguousKeyException(String kind, String name) {
    super("Send only one value for the " + kind + " '" + name + "'.", null, false, false);
  }
}
