package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.admin.events.EventPublisher;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties.ClockSource;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties.StoreType;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.BlockingRateLimiter;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.runtime.EngineSettings;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.store.AbsentStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.memory.MemoryLimits;
import dev.ratelimit.store.redis.RedisOptions;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.springdata.FactoryWatcher;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Lists;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.Workers;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.unit.DataSize;

/** The settings, the store and the engine. */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {

  private static final Log log = LogFactory.getLog(RateLimitAutoConfiguration.class);

  private static final int DEFAULT_MAX_WAITING = 2_000;

  /** Tomcat keeps about this much for a request in progress. */
  private static final int BYTES_PER_WAITING_REQUEST = 128 * 1_024;

  // These two are infrastructure because an annotated bean may be created before all others.
  @Bean("dev.ratelimit.rateLimitSettings")
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static Settings rateLimitSettings(Environment environment) {
    return Settings.read(environment);
  }

  @Bean("dev.ratelimit.rateLimitPolicies")
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static PolicyRegistry rateLimitPolicies(Settings settings) {
    return settings.policies();
  }

  @Bean("dev.ratelimit.rateLimitSettingsInForce")
  SettingsInForce rateLimitSettingsInForce(
      Settings first, Engine engine, LimitedMethods methods, ApplicationContext context) {
    SettingsInForce settings = new SettingsInForce(first);
    // The annotations are parsed first, because they add policies. They are applied last, once the
    // engine has attached the overrides to the new policies.
    settings.add(
        next -> {
          Runnable annotations = methods.reread(next.policies());
          if (!next.policies().all().isEmpty() && next.properties().store() == StoreType.REDIS) {
            RedisChoice.requireUsable(context);
          }
          return () -> {
            engine.switchTo(next.policies());
            annotations.run();
          };
        });
    settings.add(next -> OutboundConfiguration.prepareChange(next, engine, context));
    return settings;
  }

  @Bean("dev.ratelimit.rateLimitEvents")
  EventPublisher rateLimitEvents(ApplicationContext context) {
    return new EventPublisher(context::publishEvent);
  }

  @Bean("dev.ratelimit.rateLimitEngine")
  Engine rateLimitEngine(
      Settings settings,
      EventPublisher events,
      ObjectProvider<MicroClock> clocks,
      ObjectProvider<EngineListener> listeners,
      ObjectProvider<ThreadPool> threads,
      ApplicationContext context) {
    RateLimitProperties properties = settings.properties();
    MicroClock clock = clocks.getIfAvailable(() -> MicroClock.SYSTEM);
    return new Engine(
        settings.policies(),
        properties.store() == StoreType.REDIS ? redisStore(properties, clock, context) : null,
        engineSettings(properties),
        clock,
        Scheduler::onThread,
        Workers.compensating(threads.getIfAvailable(() -> change -> {})),
        listeners.getIfAvailable(() -> new EngineListener() {}),
        events);
  }

  @Bean("dev.ratelimit.rateLimiter")
  @ConditionalOnMissingBean
  RateLimiter rateLimiter(
      Engine engine, PolicyRegistry policies, ObjectProvider<RequestScope.Finder> requests) {
    // The lookup is lazy, because the web beans need the application's resolvers, which may need
    // this bean.
    Supplier<RequestScope.Finder> finder =
        SingletonSupplier.of(() -> requests.getIfAvailable(() -> RequestScope.Finder.NONE));
    return new BlockingRateLimiter(engine, policies, () -> finder.get().current());
  }

  /** Runs once every annotation has been read, and before the web server takes requests. */
  @Bean("dev.ratelimit.rateLimitStartUp")
  SmartInitializingSingleton rateLimitStartUp(
      Settings settings, Engine engine, LimitedMethods methods, ApplicationContext context) {
    return () -> {
      methods.readBeansNotYetCreated();
      OutboundConfiguration.requireActiveFor(settings, context);
      List<Policy> policies =
          Lists.concat(settings.policies().all(), settings.clients().policies());
      if (policies.isEmpty()) {
        return;
      }
      RateLimitProperties properties = settings.properties();
      boolean redis = properties.store() == StoreType.REDIS;
      if (redis) {
        RedisChoice.requireUsable(context);
      }
      log.info(
          "The policies %s are counted in %s."
              .formatted(
                  policies.stream()
                      .map(policy -> policy.name() + (policy.isShadow() ? " (shadow)" : ""))
                      .distinct()
                      .toList(),
                  redis
                      ? "Redis under '" + RedisChoice.keyPrefix(properties, context) + ":'"
                      : "this node's memory"));
      engine.warmUp(policies);
    };
  }

  /** Answers the waiting requests before the server's graceful shutdown begins to wait for them. */
  @Bean("dev.ratelimit.rateLimitShutdown")
  ApplicationListener<ContextClosedEvent> rateLimitShutdown(
      Engine engine, ApplicationContext context) {
    return new ApplicationListener<>() {
      @Override
      public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) {
          engine.waits().close();
        }
      }

      @Override
      public boolean supportsAsyncExecution() {
        return false;
      }
    };
  }

  private static EngineSettings engineSettings(RateLimitProperties properties) {
    long quarterOfHeap = Runtime.getRuntime().maxMemory() / 4;
    DataSize maxSize = properties.memory().maxSize();
    return new EngineSettings(
        properties.redis().timeout(),
        properties.redis().syncInterval(),
        new MemoryLimits(
            properties.memory().maxKeys(), maxSize != null ? maxSize.toBytes() : quarterOfHeap),
        requireNonNullElse(
            properties.maxWaiting(),
            (int) Math.min(DEFAULT_MAX_WAITING, quarterOfHeap / BYTES_PER_WAITING_REQUEST)));
  }

  private static Store redisStore(
      RateLimitProperties properties, MicroClock clock, ApplicationContext context) {
    RedisConnectionFactory factory = RedisChoice.factory(context);
    if (factory == null) {
      return new AbsentStore();
    }
    MicroClock applicationClock =
        properties.redis().clock() == ClockSource.APPLICATION ? clock : null;
    return InvalidSettingException.parsing(
        "ratelimit.redis.key-prefix",
        RedisChoice.keyPrefix(properties, context),
        prefix ->
            new RedisStore(
                new FactoryWatcher(factory, properties.redis().timeout()),
                new RedisOptions(
                    prefix,
                    properties.redis().sharded(),
                    properties.redis().spreadGlobal(),
                    properties.redis().timeout(),
                    applicationClock)));
  }
}
