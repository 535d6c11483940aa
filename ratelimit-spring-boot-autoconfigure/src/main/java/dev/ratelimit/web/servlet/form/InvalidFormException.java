package dev.ratelimit.web.servlet.form;

import org.springframework.http.HttpStatusCode;
import org.springframework.web.server.ResponseStatusException;

/** A client error for a form that the server would have refused, had it parsed the form itself. */
public final class InvalidFormException extends ResponseStatusException {

  private static final long serialVersionUID = 1;

  private InvalidFormException(int status, String reason) {
    super(HttpStatusCode.valueOf(status), reason);
  }

  static InvalidFormException tooLarge() {
    return new InvalidFormException(413, "The form is too large");
  }

  static InvalidFormException malformed() {
    return new InvalidFormException(400, "The form cannot be read");
  }
}
