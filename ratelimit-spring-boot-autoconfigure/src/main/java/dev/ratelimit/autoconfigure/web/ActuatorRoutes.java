package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.web.route.Route;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.core.env.Environment;

/** Finds the paths at which Actuator answers on the application's own port. */
public final class ActuatorRoutes {

  private ActuatorRoutes() {}

  public static List<Route> of(@Nullable PathMappedEndpoints endpoints, Environment environment) {
    if (endpoints == null) {
      return List.of();
    }
    List<String> paths =
        new ArrayList<>(
            endpoints.getAdditionalPaths(WebServerNamespace.SERVER, EndpointId.of("health")));
    if (ManagementPortType.get(environment) == ManagementPortType.SAME) {
      endpoints.getAllPaths().forEach(path -> paths.add(path + "/**"));
      String base = endpoints.getBasePath();
      if (base != null && base.length() > 1) {
        paths.add(base);
      }
    }
    String servlet = BasePaths.ofServlets(environment).servlet();
    // An endpoint that is mapped to the root must not exempt the whole application.
    return paths.stream()
        .map(path -> path.matches("/*\\*\\*") ? "/" : path)
        .map(path -> Route.excluded(servlet + path))
        .toList();
  }
}
