package dev.ratelimit.web.response;

import dev.ratelimit.ClientRequest;
import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/** The default body of a refusal: a problem document, as in RFC 9457. */
public final class ProblemBody implements RejectionHandler {

  private static final String TYPES = "https://iana.org/assignments/http-problem-types#";

  @Override
  public Body body(Decision decision, ClientRequest request) {
    HttpStatus status = RateLimitHeaders.status(decision);
    String type =
        switch (status) {
          case FORBIDDEN -> "about:blank";
          case SERVICE_UNAVAILABLE -> TYPES + "temporary-reduced-capacity";
          default -> TYPES + "quota-exceeded";
        };
    String policy = JsonWriter.<String>standard().writeToString(decision.policy());
    return new Body(
        MediaType.APPLICATION_PROBLEM_JSON_VALUE,
        "{\"type\":\""
            + type
            + "\",\"title\":\""
            + status.getReasonPhrase()
            + "\",\"status\":"
            + status.value()
            + ",\"detail\":\""
            + detail(decision)
            + "\",\"violated-policies\":["
            + policy
            + "]}");
  }

  /** Returns why a request was refused, in a sentence or two. */
  public static String detail(Decision decision) {
    return switch (decision.outcome()) {
      case NEVER_FITS ->
          "This request costs more than the whole allowance of "
              + decision.limit()
              + ", so it can never fit.";
      case BLOCKED -> "This caller is blocked.";
      case BANNED ->
          "Too many requests were refused. Retry in "
              + RateLimitHeaders.seconds(decision.retryAfter())
              + " s.";
      case STORE_UNAVAILABLE -> "The rate limit cannot be checked at the moment.";
      case ALLOWED, LIMITED ->
          whyLimited(decision)
              + " Retry in "
              + RateLimitHeaders.seconds(decision.retryAfter())
              + " s.";
    };
  }

  private static String whyLimited(Decision decision) {
    return decision.remaining() == 0 || decision.remaining() == Decision.UNCOUNTED
        ? "The rate limit is used up."
        : "The rate limit cannot admit this request yet, although "
            + decision.remaining()
            + " of "
            + decision.limit()
            + " remain.";
  }
}
