package dev.ratelimit;

import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** The HTTP request that is being decided. Use it only during the call that it is passed to. */
public interface ClientRequest {

  /** Returns the HTTP method, such as {@code GET}. */
  String method();

  /** Returns the path as the client sent it, without the context path. */
  String path();

  /** Returns the first value of a header. */
  @Nullable String header(String name);

  /** Returns the first value of a query or form parameter. */
  @Nullable String parameter(String name);

  /** Returns an attribute that an earlier filter has set. */
  @Nullable Object attribute(String name);

  /** Returns the authenticated user: with Spring Security, the {@code Authentication}. */
  @Nullable Principal principal();
}
