package dev.ratelimit.autoconfigure;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.lookup.CachedResolver;
import dev.ratelimit.lookup.CallerTerms;
import dev.ratelimit.lookup.Contracts;
import dev.ratelimit.lookup.LookupSettings;
import dev.ratelimit.lookup.ResolvedApiKeys;
import dev.ratelimit.operations.DefaultRateLimitAdmin;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.operations.Targets;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.support.MicroClock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;

/** The caches for the application's resolvers, and the admin API. */
@Configuration(proxyBeanMethods = false)
class CallerConfiguration {

  @Bean("dev.ratelimit.rateLimitLookupSettings")
  LookupSettings rateLimitLookupSettings(
      Settings settings, ObjectProvider<MicroClock> clocks, ObjectProvider<ThreadPool> threads) {
    return new LookupSettings(
        settings.properties().apiKeyCacheTtl(),
        clocks.getIfAvailable(() -> MicroClock.SYSTEM),
        threads.getIfAvailable());
  }

  @Bean("dev.ratelimit.rateLimitResolvedApiKeys")
  @Nullable ResolvedApiKeys rateLimitResolvedApiKeys(
      LookupSettings lookups, Engine engine, ApplicationContext context) {
    Supplier<ApiKeyResolver> resolver = lazily(ApiKeyResolver.class, context);
    return resolver == null
        ? null
        : subscribedToRefreshes(
            engine, new ResolvedApiKeys(key -> resolver.get().resolve(key), lookups));
  }

  @Bean("dev.ratelimit.rateLimitContracts")
  Contracts rateLimitContracts(
      SettingsInForce inForce,
      PolicyRegistry policies,
      LookupSettings lookups,
      Engine engine,
      ApplicationContext context) {
    Supplier<ContractResolver> resolver = lazily(ContractResolver.class, context);
    Contracts contracts =
        new Contracts(
            policies, resolver == null ? null : caller -> resolver.get().resolve(caller), lookups);
    contracts.configure(inForce.get().contracts());
    inForce.add(next -> () -> contracts.configure(next.contracts()));
    return subscribedToRefreshes(engine, contracts);
  }

  /**
   * Connects the contracts to the policy registry. This bean is created even under lazy
   * initialization.
   */
  @Bean("dev.ratelimit.rateLimitCallerStartUp")
  SmartInitializingSingleton rateLimitCallerStartUp(
      Contracts contracts, PolicyRegistry policies, ApplicationContext context) {
    policies.setTermsSource(contracts::termsOf);
    // Resolving the beans now makes a duplicate resolver fail start-up, instead of the first
    // request.
    return () ->
        Stream.of(ApiKeyResolver.class, ContractResolver.class)
            .forEach(type -> context.getBeanProvider(type).ifAvailable(resolver -> {}));
  }

  @Bean("dev.ratelimit.rateLimitSettingsView")
  SettingsView rateLimitSettingsView(SettingsInForce inForce, ApplicationContext context) {
    return new EndpointSettings(
        inForce,
        ActuatorConfiguration.storeSettings(inForce.get(), context),
        hasCallerResolver(context));
  }

  @Bean("dev.ratelimit.rateLimitCallerTerms")
  CallerTerms rateLimitCallerTerms(
      PolicyRegistry policies, SettingsInForce inForce, ApplicationContext context) {
    boolean anyId = hasCallerResolver(context);
    return new CallerTerms(policies, id -> anyId || inForce.get().apiKeyIds().contains(id));
  }

  @Bean("dev.ratelimit.rateLimitAdmin")
  DefaultRateLimitAdmin rateLimitAdmin(
      PolicyRegistry policies,
      Engine engine,
      SettingsView settings,
      CallerTerms terms,
      ObjectProvider<CachedResolver> resolvers) {
    return new DefaultRateLimitAdmin(
        policies,
        engine.admin(),
        new Targets(policies, engine.admin(), settings, terms, resolvers.stream().toList()));
  }

  private static boolean hasCallerResolver(ApplicationContext context) {
    return lazily(CallerResolver.class, context) != null
        || lazily(ApiKeyResolver.class, context) != null;
  }

  /**
   * Returns a lazy reference to a bean, or null if there is none. It is lazy because the bean may
   * depend on the limiter's beans.
   */
  private static <T> @Nullable Supplier<T> lazily(Class<T> type, ApplicationContext context) {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, type).length == 0
        ? null
        : SingletonSupplier.of(() -> context.getBean(type));
  }

  private static <T extends CachedResolver> T subscribedToRefreshes(Engine engine, T resolver) {
    engine.admin().overrides().onRefresh(resolver::refresh);
    engine.admin().overrides().onMissedRefreshes(resolver::refreshAll);
    return resolver;
  }
}
