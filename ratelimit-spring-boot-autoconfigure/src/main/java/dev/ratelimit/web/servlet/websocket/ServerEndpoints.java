package dev.ratelimit.web.servlet.websocket;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.web.route.PathPolicy;
import jakarta.websocket.server.ServerEndpoint;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.http.server.PathContainer;

/**
 * Refuses a concurrency limit on a Jakarta {@code @ServerEndpoint}, whose sockets only the server
 * sees close.
 */
public final class ServerEndpoints {

  private ServerEndpoints() {}

  public static void requireNoConcurrencyLimit(
      ListableBeanFactory beans, List<PathPolicy> policies) {
    for (String name : beans.getBeanNamesForAnnotation(ServerEndpoint.class)) {
      String path = requireNonNull(beans.findAnnotationOnBean(name, ServerEndpoint.class)).value();
      for (PathPolicy paths : policies) {
        if (paths.routeFor("GET", PathContainer.parsePath(path)) != null
            && paths.policy().allowances().stream().anyMatch(Allowance::limitsConcurrency)) {
          throw new InvalidSettingException(
              "ratelimit.policies." + paths.policy().name() + ".paths",
              paths.paths(),
              "A concurrency limit cannot see when the sockets of the @ServerEndpoint at %s close. Serve them with Spring's WebSocketHandler, or add that path to exclude-paths."
                  .formatted(path));
        }
      }
    }
  }
}
