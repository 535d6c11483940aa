package dev.ratelimit.outbound;

import dev.ratelimit.engine.outbound.OutboundClient;
import dev.ratelimit.policy.Policy;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;

/** Finds a request's client: the one with the most specific pattern that matches. */
public final class ClientRoutes {

  public static final ClientRoutes NONE = new ClientRoutes(Map.of());

  private final List<Map.Entry<UrlPattern, OutboundClient>> routes;

  public ClientRoutes(Map<UrlPattern, OutboundClient> clients) {
    this.routes =
        clients.entrySet().stream()
            .sorted(Map.Entry.comparingByKey(UrlPattern.MOST_SPECIFIC_FIRST))
            .toList();
  }

  public List<OutboundClient> clients() {
    return routes.stream().map(Map.Entry::getValue).distinct().toList();
  }

  public List<Policy> policies() {
    return clients().stream().map(OutboundClient::policy).toList();
  }

  @Nullable OutboundClient find(HttpMethod method, URI url) {
    String origin = UrlPattern.originOf(url);
    for (Map.Entry<UrlPattern, OutboundClient> route : routes) {
      if (route.getKey().matches(method, origin, url)) {
        return route.getValue();
      }
    }
    return null;
  }
}
