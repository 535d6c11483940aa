package dev.ratelimit.outbound;

import dev.ratelimit.engine.outbound.OutboundCall;
import dev.ratelimit.engine.outbound.OutboundClient;
import dev.ratelimit.engine.outbound.ProviderHeaders;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.runtime.Engine;
import java.net.URI;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;

/** Holds the configured clients, and connects HTTP requests to the engine. */
public final class OutboundClients {

  /** The attribute of a request that is being charged, which tells a second hook to pass it on. */
  static final String CHARGED = OutboundClients.class.getName() + ".charged";

  private final Supplier<Engine> engine;
  private volatile ClientRoutes routes;

  /** The engine is looked up late, since its own meters or Redis may need an HTTP client. */
  public OutboundClients(ClientRoutes routes, Supplier<Engine> engine) {
    this.routes = routes;
    this.engine = engine;
  }

  /** Calls that have begun keep their settings. */
  public void switchTo(ClientRoutes next) {
    // There may be no engine if limiting is off, and then there are never any clients.
    if (!next.clients().isEmpty() || !routes.clients().isEmpty()) {
      engine.get().outbound().switchTo(next.clients());
    }
    routes = next;
  }

  @Nullable OutboundClient find(HttpMethod method, URI url) {
    return routes.find(method, url);
  }

  OutboundCall call(OutboundClient client, HttpHeaders request) {
    return engine.get().outbound().call(client, request::getFirst);
  }

  BlockingWaiter blockingWaiter() {
    return engine.get().blockingWaiter();
  }

  static boolean hasNoBody(HttpMethod method, int status, HttpHeaders response) {
    return method.equals(HttpMethod.HEAD)
        || status == HttpStatus.NO_CONTENT.value()
        || status == HttpStatus.NOT_MODIFIED.value()
        || "0".equals(response.getFirst(HttpHeaders.CONTENT_LENGTH));
  }

  static ProviderHeaders read(HttpHeaders response) {
    ProviderHeaders headers = new ProviderHeaders();
    response.forEach(headers::add);
    return headers;
  }
}
