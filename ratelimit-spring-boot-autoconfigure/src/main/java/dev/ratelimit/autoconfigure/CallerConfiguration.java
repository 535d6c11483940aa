package dev.ratelimit.autoconfigure;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.lookup.CachedResolver;
import dev.ratelimit.lookup.CallerTerms;
import dev.ratelimit.lookup.Contracts;
import dev.ratelimit.lookup.LookupSettings;
import dev.ratelimit.lookup.ResolvedApiKeys;
import dev.ratelimit.operations.DefaultRateLimitAdmin;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.operations.Subjects;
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

/** The caches of the application's resolvers, and what an operator can do about a caller. */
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
        : following(engine, new ResolvedApiKeys(key -> resolver.get().resolve(key), lookups));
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
    return following(engine, contracts);
  }

  /** Also runs under lazy initialization, and so tells the registry of the contracts. */
  @Bean("dev.ratelimit.rateLimitCallerStartUp")
  SmartInitializingSingleton rateLimitCallerStartUp(
      Contracts contracts, PolicyRegistry policies, ApplicationContext context) {
    policies.setTermsSource(contracts::termsOf);
    // A second resolver of one kind stops start-up, and not the first request.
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
        new Subjects(policies, engine.admin(), settings, terms, resolvers.stream().toList()));
  }

  private static boolean hasCallerResolver(ApplicationContext context) {
    return lazily(CallerResolver.class, context) != null
        || lazily(ApiKeyResolver.class, context) != null;
  }

  /**
   * Returns null if there is no such bean. It is looked up late, since it may need the limiter's.
   */
  private static <T> @Nullable Supplier<T> lazily(Class<T> type, ApplicationContext context) {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, type).length == 0
        ? null
        : SingletonSupplier.of(() -> context.getBean(type));
  }

  private static <T extends CachedResolver> T following(Engine engine, T resolver) {
    engine.admin().overrides().onRefresh(resolver::refresh);
    engine.admin().overrides().onMissedRefreshes(resolver::refreshAll);
    return resolver;
  }
}
