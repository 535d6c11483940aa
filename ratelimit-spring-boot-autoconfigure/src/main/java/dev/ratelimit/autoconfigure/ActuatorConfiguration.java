package dev.ratelimit.autoconfigure;

import dev.ratelimit.actuate.RateLimitEndpoint;
import dev.ratelimit.actuate.RateLimitMeters;
import dev.ratelimit.actuate.StoreHealth;
import dev.ratelimit.actuate.UnknownFields;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.web.ActuatorRoutes;
import dev.ratelimit.autoconfigure.web.UnlimitedRoutes;
import dev.ratelimit.operations.DefaultRateLimitAdmin;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** The meters, the health indicator and the endpoint, where Micrometer and Actuator are present. */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {
  static Map<String, String> storeSettings(Settings settings, ApplicationContext context) {
    RateLimitProperties properties = settings.properties();
    Map<String, String> store = new LinkedHashMap<>();
    store.put("type", properties.store().name().toLowerCase(Locale.ROOT));
    if (properties.store() == RateLimitProperties.StoreType.REDIS) {
      store.put("keyPrefix", RedisChoice.keyPrefix(properties, context));
    }
    return store;
  }

  @Bean("dev.ratelimit.rateLimitStoreHealth")
  StoreHealth rateLimitStoreHealth(Settings settings, Engine engine, ApplicationContext context) {
    return new StoreHealth(engine, storeSettings(settings, context));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static class Indicator {
    @Bean("dev.ratelimit.rateLimitHealthIndicator")
    @ConditionalOnEnabledHealthIndicator("ratelimit")
    HealthIndicator rateLimitHealthIndicator(StoreHealth health) {
      return () -> {
        StoreHealth.Report report = health.report();
        return Health.status(report.status()).withDetails(report.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class Meters {

    @Bean("dev.ratelimit.rateLimitMeters")
    RateLimitMeters rateLimitMeters(ObjectProvider<MeterRegistry> registry) {
      return new RateLimitMeters(registry.getIfUnique(CompositeMeterRegistry::new));
    }

    @Bean("dev.ratelimit.rateLimitGauges")
    SmartInitializingSingleton rateLimitGauges(
        RateLimitMeters meters, Engine engine, PolicyRegistry policies) {
      return () -> meters.watch(engine, policies);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class Endpoints {

    @Bean("dev.ratelimit.rateLimitEndpoint")
    @ConditionalOnAvailableEndpoint
    RateLimitEndpoint rateLimitEndpoint(
        PolicyRegistry policies,
        Engine engine,
        SettingsView settings,
        DefaultRateLimitAdmin admin) {
      return new RateLimitEndpoint(policies, engine, settings, admin);
    }

    @Bean("dev.ratelimit.rateLimitUnknownFields")
    UnknownFields rateLimitUnknownFields() {
      return new UnknownFields();
    }

    @Bean("dev.ratelimit.rateLimitActuatorRoutes")
    UnlimitedRoutes rateLimitActuatorRoutes(
        ObjectProvider<PathMappedEndpoints> endpoints, Environment environment) {
      return () -> ActuatorRoutes.of(endpoints.getIfAvailable(), environment);
    }
  }
}
