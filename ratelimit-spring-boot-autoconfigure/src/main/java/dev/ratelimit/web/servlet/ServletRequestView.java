package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import dev.ratelimit.web.servlet.container.Arrivals;
import dev.ratelimit.web.servlet.form.Parameters;
import io.micrometer.observation.Observation;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.util.UriUtils;

/** A servlet request, as the rules see it. */
final class ServletRequestView implements WebRequest {

  private static final Set<KeyPart.Kind> FROM_THE_HANDLER =
      EnumSet.of(KeyPart.Kind.ROUTE, KeyPart.Kind.PATH, KeyPart.Kind.PARAM);

  private final Controllers controllers;
  private final ExposedHeaders exposed;
  private volatile HttpServletRequest request;
  private volatile HttpServletResponse response;
  private @Nullable List<PathContainer> pathVariants;
  private volatile boolean reported;

  ServletRequestView(
      HttpServletRequest request,
      HttpServletResponse response,
      Controllers controllers,
      ExposedHeaders exposed) {
    this.request = request;
    this.response = response;
    this.controllers = controllers;
    this.exposed = exposed;
  }

  /** Takes the request as later filters have wrapped it, with its user. */
  void update(HttpServletRequest newRequest, HttpServletResponse newResponse) {
    if (!newRequest.getRequestURI().equals(request.getRequestURI())) {
      pathVariants = null;
    }
    request = newRequest;
    response = newResponse;
  }

  @Override
  public String method() {
    return request.getMethod();
  }

  @Override
  public String path() {
    return request.getRequestURI().substring(request.getContextPath().length());
  }

  @Override
  public @Nullable String header(String name) {
    return request.getHeader(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    return Parameters.first(request, name);
  }

  @Override
  public void requireUnambiguous(String name) {
    Parameters.requireReadable(request, name);
  }

  @Override
  public @Nullable Object attribute(String name) {
    return request.getAttribute(name);
  }

  @Override
  public @Nullable Principal principal() {
    return request.getUserPrincipal();
  }

  @Override
  public List<PathContainer> pathVariants() {
    if (pathVariants == null) {
      pathVariants = parseVariants();
    }
    return pathVariants;
  }

  @Override
  public Arrival arrival(AddressHeader header) {
    return Arrivals.of(request, header);
  }

  @Override
  public @Nullable Handler handler() {
    return controllers.handler(request);
  }

  @Override
  public @Nullable MethodRules handlerRules() {
    return controllers.rules(request, pathVariants().get(0));
  }

  @Override
  public Observation.@Nullable Context observation() {
    return ServerHttpObservationFilter.findObservationContext(request).orElse(null);
  }

  @Override
  public void setResponseHeader(String name, String value) {
    response.setHeader(name, value);
    reported = true;
    if (request.getHeader(HttpHeaders.ORIGIN) != null) {
      exposed.addTo(response);
    }
  }

  /**
   * Copies the request. Its form and its handler are read only for the key parts that need them.
   */
  CopiedRequest copy(AddressHeader addressHeader, Set<KeyPart> keyParts) {
    Map<String, String> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
    request.getHeaderNames().asIterator().forEachRemaining(name -> headers.put(name, header(name)));
    Map<String, Object> attributes = new HashMap<>();
    request
        .getAttributeNames()
        .asIterator()
        .forEachRemaining(name -> attributes.put(name, attribute(name)));
    boolean needsHandler =
        keyParts.stream().map(KeyPart::kind).anyMatch(FROM_THE_HANDLER::contains);
    return new CopiedRequest(
        method(),
        path(),
        pathVariants(),
        headers,
        Parameters.copy(request, keyParts),
        attributes,
        principal(),
        arrival(addressHeader),
        needsHandler ? handler() : null);
  }

  /** Returns whether a header is one of ours, and this request has got those. */
  boolean hasSetHeader(String name) {
    return reported && exposed.includes(name);
  }

  private List<PathContainer> parseVariants() {
    String sent = path();
    String served = request.getServletPath().concat(requireNonNullElse(request.getPathInfo(), ""));
    if (served.length() > 1 && served.endsWith("/")) {
      served = served.substring(0, served.length() - 1);
    }
    if (sent.equals(served) && sent.indexOf('%') < 0) {
      return List.of(PathContainer.parsePath(sent));
    }
    PathContainer normalized = PathContainer.parsePath(UriUtils.encodePath(served, UTF_8));
    try {
      PathContainer routed = PathContainer.parsePath(sent);
      // A mock request may have no servlet path at all.
      return served.isEmpty() ? List.of(routed) : List.of(routed, normalized);
    } catch (IllegalArgumentException badEscape) {
      return List.of(normalized);
    }
  }
}
