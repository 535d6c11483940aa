package dev.ratelimit.server.access;

import dev.ratelimit.server.ServerSettings;
import dev.ratelimit.support.InvalidSettingException;
import java.util.List;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.web.server.WebFilter;

/** Protects each port, or stops start-up. */
@Configuration(proxyBeanMethods = false)
class AccessConfiguration {

  @Bean
  PortSettings ports(Environment environment, SslBundles bundles) {
    return new PortSettings(Binder.get(environment), bundles);
  }

  @Bean
  PortAccess portAccess(PortSettings ports, ServerSettings settings, Environment environment) {
    List<String> proxies =
        Binder.get(environment)
            .bind("ratelimit.trusted-proxies", Bindable.listOf(String.class))
            .orElseGet(List::of);
    return new PortAccess(
        AccessRule.of(ports.http(), settings.token(), proxies),
        AccessRule.of(ports.grpc(), settings.token(), proxies));
  }

  @Bean
  WebFilter actuatorFilter(PortSettings ports, ServerSettings settings, Environment environment) {
    ManagementPortType port = ManagementPortType.get(environment);
    if (port == ManagementPortType.SAME) {
      throw new InvalidSettingException(
          "management.server.port",
          environment.getProperty("management.server.port"),
          "Actuator must not share the main port, because every proxy could then use it. Give it a port of its own, or -1 to turn it off.");
    }
    String token = settings.actuatorToken();
    if (token != null) {
      return new ActuatorTokenFilter(new Token(token));
    }
    Port management = ports.management();
    if (port == ManagementPortType.DIFFERENT && !management.isRestricted()) {
      throw management.unprotected(
          "Whoever reaches this port could use Actuator. Set ratelimit.server.actuator-token,"
              + " or require client certificates with management.server.ssl.client-auth and a trust store.");
    }
    return (exchange, chain) -> chain.filter(exchange);
  }
}
