package dev.ratelimit.autoconfigure;

import dev.ratelimit.web.Route;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Finds the paths at which Actuator answers on the application's own port. */
final class ActuatorRoutes {

  private ActuatorRoutes() {}

  static List<Route> of(@Nullable PathMappedEndpoints endpoints, Environment environment) {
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
    String servlet =
        StringUtils.trimTrailingCharacter(
            environment.getProperty("spring.mvc.servlet.path", ""), '/');
    // An endpoint mapped to the root must not set the whole application free.
    return paths.stream()
        .map(path -> path.matches("/*\\*\\*") ? "/" : path)
        .map(path -> Route.excluded(servlet + path))
        .toList();
  }
}
