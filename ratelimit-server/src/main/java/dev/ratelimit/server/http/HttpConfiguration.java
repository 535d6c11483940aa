package dev.ratelimit.server.http;

import dev.ratelimit.lookup.RareWarning;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RejectionHandler;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.server.ServerSettings;
import dev.ratelimit.server.access.AccessRules;
import dev.ratelimit.web.WebRules;
import java.io.IOException;
import java.util.Map;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.HttpHandler;

/** Puts the HTTP interfaces on the main port. */
@Configuration(proxyBeanMethods = false)
class HttpConfiguration {

  @Bean
  Endpoint forwardAuth(WebRules rules, ServerSettings settings) {
    return new ForwardAuthEndpoint(rules, settings.maxWait());
  }

  @Bean
  Endpoint acquire(ReactiveRateLimiter limiter, WebRules rules) {
    return new AcquireEndpoint(limiter, rules.headers());
  }

  @Bean
  HttpHandler httpHandler(AccessRules access, Endpoint forwardAuth, Endpoint acquire)
      throws IOException {
    String description = new ClassPathResource("openapi.yaml").getContentAsString(UTF_8);
    return new Router(
        access.http(), new RareWarning(),
        forwardAuth,
        new AuthRequestEndpoint(forwardAuth),
        acquire,
        new Answer(
            HttpStatus.OK,
            Map.of(),
            new RejectionHandler.Body(MediaType.APPLICATION_YAML_VALUE, description)));
  }
}
