package dev.ratelimit.autoconfigure.web;

import org.springframework.core.env.Environment;

/** The prefixes of a controller's path in a URL. Each is empty, or looks like {@code /shop}. */
record BasePaths(String context, String servlet) {

  static final BasePaths NONE = new BasePaths("", "");

  static BasePaths ofServlets(Environment environment) {
    return new BasePaths(
        read(environment, "server.servlet.context-path"),
        read(environment, "spring.mvc.servlet.path"));
  }

  static BasePaths ofWebFlux(Environment environment) {
    return new BasePaths(read(environment, "spring.webflux.base-path"), "");
  }

  private static String read(Environment environment, String property) {
    String path = environment.getProperty(property, "").strip().replaceAll("^/+|/+$", "");
    return path.isEmpty() ? "" : "/" + path;
  }
}
