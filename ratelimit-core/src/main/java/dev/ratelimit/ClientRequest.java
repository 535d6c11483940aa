package dev.ratelimit;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP request that is being rate limited. It is valid only during the method call that
 * receives it.
 */
public interface ClientRequest {

  /** Returns the HTTP method, such as {@code GET}. */
  String method();

  /** Returns the path as the client sent it, without the context path. */
  String path();

  /** Returns the first value of a header, or null if it is absent. */
  @Nullable String header(String name);

  /** Returns the first value of a query or form parameter, or null if it is absent. */
  @Nullable String parameter(String name);

  /** Returns an attribute that an earlier filter has set, or null if it is absent. */
  @Nullable Object attribute(String name);

  /**
   * Returns the authenticated user, or null if there is none. With Spring Security, this is the
   * {@code Authentication}.
   */
  @Nullable Principal principal();
}
