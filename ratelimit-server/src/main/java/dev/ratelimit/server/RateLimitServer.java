package dev.ratelimit.server;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The limiter as a server, for proxies and for services in any language. */
@SpringBootApplication(proxyBeanMethods = false)
public final class RateLimitServer {

  private RateLimitServer() {}

  public static void main(String[] arguments) {
    SpringApplication.run(RateLimitServer.class, arguments);
  }
}
