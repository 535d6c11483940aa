package dev.ratelimit.web.servlet;

import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** A copy of a servlet request, for other threads and for work that outlives the request. */
record CopiedRequest(
    @Override String method,
    @Override String path,
    @Override List<PathContainer> pathVariants,
    Map<String, String> headers,
    Map<String, String> parameters,
    Map<String, Object> attributes,
    @Override @Nullable Principal principal,
    Arrival arrived,
    @Override WebRequest.@Nullable Handler handler)
    implements WebRequest {

  CopiedRequest withUser(Principal user) {
    return new CopiedRequest(
        method, path, pathVariants, headers, parameters, attributes, user, arrived, handler);
  }

  @Override
  public @Nullable String header(String name) {
    return headers.get(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    return parameters.get(name);
  }

  @Override
  public @Nullable Object attribute(String name) {
    return attributes.get(name);
  }

  @Override
  public Arrival arrival(AddressHeader header) {
    return arrived;
  }

  /** The request's own thread reports the usage, before it writes the response. */
  @Override
  public void setResponseHeader(String name, String value) {}
}
