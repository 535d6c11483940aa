package dev.ratelimit.benchmarks;

import org.springframework.context.ConfigurableApplicationContext;

/** One contender over HTTP. */
record Endpoint(String name, ConfigurableApplicationContext application, String path) {
  String url() {
    return "http://127.0.0.1:"
        + application.getEnvironment().getProperty("local.server.port")
        + path;
  }
}
