package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.web.route.Route;
import java.util.List;

/** The routes that no policy limits. */
@FunctionalInterface
public interface UnlimitedRoutes {
  List<Route> get();
}
