package dev.ratelimit.autoconfigure;

import dev.ratelimit.web.Route;
import java.util.List;

/** The routes that no policy limits. */
@FunctionalInterface
interface UnlimitedRoutes {
  List<Route> get();
}
