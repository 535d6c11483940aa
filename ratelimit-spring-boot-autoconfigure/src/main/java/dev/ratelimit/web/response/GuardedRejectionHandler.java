package dev.ratelimit.web.response;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.ClientRequest;
import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.threads.NonBlocking;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.util.Assert;

/** Keeps a fault in the application's handler from turning a refusal into a 500. */
public final class GuardedRejectionHandler implements RejectionHandler {
  private static final Log log = LogFactory.getLog(GuardedRejectionHandler.class);

  private final RejectionHandler own;
  private final RareWarning warning = new RareWarning();

  private GuardedRejectionHandler(RejectionHandler own) {
    this.own = own;
  }

  /** Returns the default handler if the application has none. */
  public static RejectionHandler around(@Nullable RejectionHandler own) {
    return own == null ? new ProblemBody() : new GuardedRejectionHandler(own);
  }

  @Override
  public Body body(Decision decision, ClientRequest request) {
    NonBlocking.mayBlock();
    try {
      Body body = requireNonNull(own.body(decision, request), "The RejectionHandler returned null");
      requireNonNull(body.text(), "The RejectionHandler returned a body whose text is null");
      Assert.state(
          MediaType.parseMediaType(body.contentType()).isConcrete(),
          "The RejectionHandler returned a content type with a wildcard");
      return body;
    } catch (Exception | LinkageError | AssertionError e) {
      if (warning.claim()) {
        log.warn("The RejectionHandler failed, so the refusal has the default body.", e);
      }
      return new ProblemBody().body(decision, request);
    }
  }
}
