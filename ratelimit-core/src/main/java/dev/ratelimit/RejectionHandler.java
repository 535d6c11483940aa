package dev.ratelimit;

/**
 * A bean that replaces the response body of a refused request. The status and the headers are not
 * changed.
 */
@FunctionalInterface
public interface RejectionHandler {

  /** Returns the body for a refused request. */
  Body body(Decision decision, ClientRequest request);

  /**
   * A response body.
   *
   * @param contentType a media type, such as {@code application/json}
   * @param text the body, which is sent as UTF-8
   */
  record Body(String contentType, String text) {}
}
