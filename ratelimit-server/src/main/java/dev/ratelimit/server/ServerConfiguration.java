package dev.ratelimit.server;

import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.server.request.NamedCallers;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.web.WebRules;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Reads the settings, and checks them before any port is open. */
@Configuration(proxyBeanMethods = false)
class ServerConfiguration {

  /** Runs first, since every adapter needs beans that a disabled limiter lacks. */
  @Bean
  static BeanFactoryPostProcessor enabledCheck() {
    return beans -> {
      if (beans.getBeanNamesForType(Engine.class, false, false).length == 0) {
        throw new InvalidSettingException(
            "ratelimit.enabled",
            false,
            "The server cannot run with rate limiting off. To count requests without refusing any, set ratelimit.defaults.shadow=true.");
      }
    };
  }

  @Bean
  ServerSettings serverSettings(Environment environment) {
    return ServerSettings.read(environment);
  }

  @Bean
  NamedCallers namedCallers(PolicyRegistry policies, Environment environment) {
    return new NamedCallers(policies, Binder.get(environment));
  }

  @Bean
  SmartInitializingSingleton pathPolicyCheck(WebRules rules) {
    return () -> rules.pathPolicies().forEach(paths -> PathPolicyCheck.check(paths.policy()));
  }
}
