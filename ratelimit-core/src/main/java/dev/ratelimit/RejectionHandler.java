package dev.ratelimit;

/** A bean that replaces the body of a refusal. The status and the headers stay. */
@FunctionalInterface
public interface RejectionHandler {

  /** Returns the body for a refused request. */
  Body body(Decision decision, ClientRequest request);

  /**
   * A response body.
   *
   * @param contentType a media type, such as {@code application/json}
   * @param text sent as UTF-8
   */
  record Body(String contentType, String text) {}
}
