package dev.ratelimit.web.servlet.form;

import dev.ratelimit.policy.KeyPart;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.web.util.WebUtils;

/** Reads a request's parameters, and leaves its body for the application. */
public final class Parameters {

  private static final Log log = LogFactory.getLog(Parameters.class);

  private final FormLimits limits;
  private final BooleanSupplier anyIsCounted;

  /**
   * Creates the reader.
   *
   * @param anyIsCounted says whether a policy in force has a {@code param:} key
   */
  public Parameters(FormLimits limits, BooleanSupplier anyIsCounted) {
    this.limits = limits;
    this.anyIsCounted = anyIsCounted;
  }

  /** Returns the request to pass on to the application. */
  public HttpServletRequest keepingTheBody(HttpServletRequest request, ServletResponse response) {
    return request.getMethod().equals("POST")
            && hasType(request, MediaType.APPLICATION_FORM_URLENCODED_VALUE)
        ? new FormRequest(request, response, limits, anyIsCounted.getAsBoolean())
        : request;
  }

  /** Returns the query's first value, or else the form's, as servlets do. */
  public static @Nullable String first(HttpServletRequest request, String name) {
    FormRequest form = WebUtils.getNativeRequest(request, FormRequest.class);
    String query = request.getQueryString();
    String value =
        query != null && (form != null || hasType(request, "multipart/"))
            ? FormFields.ofQuery(query).getFirst(name)
            : null;
    try {
      return value != null ? value : form != null ? form.field(name) : request.getParameter(name);
    } catch (InvalidFormException e) {
      throw e;
    } catch (RuntimeException e) {
      // Such as an upload that is too large. The application meets the same error, and may handle
      // it.
      log.debug("The server cannot read the request's parameters", e);
      return null;
    }
  }

  /** Returns the query's first values, and the form's for the key parts that name one. */
  public static Map<String, String> copy(HttpServletRequest request, Set<KeyPart> keyParts) {
    Map<String, String> values =
        new HashMap<>(FormFields.ofQuery(request.getQueryString()).toSingleValueMap());
    for (KeyPart part : keyParts) {
      if (part.kind() == KeyPart.Kind.PARAM) {
        values.computeIfAbsent(part.name(), name -> first(request, name));
      }
    }
    return values;
  }

  /** Throws if the parameter may be in a part of the form that is past the server's limit. */
  public static void requireReadable(HttpServletRequest request, String name) {
    FormRequest form = WebUtils.getNativeRequest(request, FormRequest.class);
    if (form != null && first(request, name) == null && form.isTooLarge()) {
      throw InvalidFormException.tooLarge();
    }
  }

  private static boolean hasType(HttpServletRequest request, String prefix) {
    return StringUtils.startsWithIgnoreCase(request.getContentType(), prefix);
  }
}
