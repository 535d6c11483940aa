package dev.ratelimit.server.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import dev.ratelimit.web.route.PathVariants;
import java.net.URLDecoder;
import java.security.Principal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/**
 * A request that a proxy has received, as an application in the proxy's place would see it. A proxy
 * may let a request pass after an error, so the only failure that a client can cause is an {@link
 * AmbiguousKeyException}.
 */
public final class ProxiedRequest implements WebRequest {

  private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern SCHEME_AND_HOST = Pattern.compile("^[a-zA-Z][\\w+.-]*://[^/?#]*");

  private final String method;
  private final String path;
  private final String query;
  private final List<PathContainer> pathVariants;
  private final String client;
  private final String earlierHops;
  private final Function<String, List<String>> headers;
  private final Map<String, String> responseHeaders = new LinkedHashMap<>();

  /**
   * Describes a request.
   *
   * @param target the path and the query, as the client sent them
   * @param forwardedFor addresses as in {@code X-Forwarded-For}, of which the last is the proxy's
   *     own peer
   * @param headers gives the lines of a header
   */
  public ProxiedRequest(
      String method, String target, String forwardedFor, Function<String, List<String>> headers) {
    String local =
        target.startsWith("/") ? target : SCHEME_AND_HOST.matcher(target).replaceFirst("");
    String escaped = local.contains("%") ? STRAY_PERCENT.matcher(local).replaceAll("%25") : local;
    int fragment = escaped.indexOf('#');
    String[] parts = (fragment < 0 ? escaped : escaped.substring(0, fragment)).split("\\?", 2);
    int comma = forwardedFor.lastIndexOf(',');
    this.method = method.toUpperCase(Locale.ROOT);
    this.path = parts[0].startsWith("/") ? parts[0] : "/" + parts[0];
    this.query = parts.length > 1 ? parts[1] : "";
    this.pathVariants = PathVariants.of(PathContainer.parsePath(path));
    this.client = forwardedFor.substring(comma + 1).strip();
    this.earlierHops = forwardedFor.substring(0, Math.max(0, comma));
    this.headers = headers;
  }

  /** Returns a request of which nothing is known. */
  public static ProxiedRequest unknown() {
    return new ProxiedRequest("GET", "/", "", name -> List.of());
  }

  /** Returns the headers that the limiter has set for the client's response. */
  public Map<String, String> responseHeaders() {
    return responseHeaders;
  }

  @Override
  public String method() {
    return method;
  }

  @Override
  public String path() {
    return path;
  }

  @Override
  public List<PathContainer> pathVariants() {
    return pathVariants;
  }

  @Override
  public @Nullable String header(String name) {
    List<String> lines = lines(name);
    return lines.isEmpty() ? null : lines.get(0);
  }

  /** Reads the query alone, since a proxy does not send the body. */
  @Override
  public @Nullable String parameter(String name) {
    List<String> values = parameters(name);
    return values.isEmpty() ? null : values.get(0);
  }

  @Override
  public void requireUnambiguous(String parameter) {
    List<String> values = parameters(parameter);
    if (values.size() > 1 && !values.stream().allMatch(values.get(0)::equals)) {
      throw new AmbiguousKeyException("parameter", parameter);
    }
  }

  @Override
  public Arrival arrival(AddressHeader header) {
    return new Arrival(client, String.join(",", lines(header.name())));
  }

  @Override
  public void setResponseHeader(String name, String value) {
    responseHeaders.put(name, value);
  }

  @Override
  public @Nullable Object attribute(String name) {
    return null;
  }

  @Override
  public @Nullable Principal principal() {
    return null;
  }

  private List<String> parameters(String name) {
    List<String> values = new ArrayList<>(1);
    for (String field : query.split("&", -1)) {
      String[] parts = field.split("=", 2);
      if (URLDecoder.decode(parts[0], UTF_8).equals(name)) {
        values.add(parts.length > 1 ? URLDecoder.decode(parts[1], UTF_8) : "");
      }
    }
    return values;
  }

  private List<String> lines(String name) {
    if (name.equalsIgnoreCase(AddressHeader.X_FORWARDED_FOR)) {
      return earlierHops.isEmpty() ? List.of() : List.of(earlierHops);
    }
    return headers.apply(name);
  }
}
