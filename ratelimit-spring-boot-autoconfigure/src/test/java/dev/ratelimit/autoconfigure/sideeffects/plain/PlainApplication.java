package dev.ratelimit.autoconfigure.sideeffects.plain;

import dev.ratelimit.testing.RedisServer;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Configuration;

/**
 * An application without a web server, alone in its package so that no other code counts as its
 * own.
 */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
public class PlainApplication {

  /** Reserves a port on which no Redis runs. */
  private static final RedisServer ABSENT = new RedisServer();

  public static SpringApplicationBuilder with(Class<?>... beans) {
    return new SpringApplicationBuilder(PlainApplication.class)
        .sources(beans)
        .web(WebApplicationType.NONE)
        .properties(
            "spring.data.redis.host=" + RedisServer.HOST,
            "spring.data.redis.port=" + ABSENT.port());
  }
}
