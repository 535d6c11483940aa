package dev.ratelimit.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.runtime.BlockingRateLimiter;
import dev.ratelimit.server.ServerSettings;
import dev.ratelimit.server.access.PortAccess;
import dev.ratelimit.server.request.NamedCallers;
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
  Endpoint acquire(
      RateLimiter limiter, NamedCallers callers, WebRules rules, ServerSettings settings) {
    return new AcquireEndpoint(
        ((BlockingRateLimiter) limiter).nonBlocking(),
        callers,
        rules.headers(),
        settings.maxWait());
  }

  @Bean
  HttpHandler httpHandler(PortAccess access, Endpoint forwardAuth, Endpoint acquire)
      throws IOException {
    String description = new ClassPathResource("openapi.yaml").getContentAsString(UTF_8);
    return new Router(
        access.http(),
        new RareWarning(),
        forwardAuth,
        new AuthRequestEndpoint(forwardAuth),
        acquire,
        new Response(
            HttpStatus.OK,
            Map.of(),
            new RejectionHandler.Body(MediaType.APPLICATION_YAML_VALUE, description)));
  }
}
