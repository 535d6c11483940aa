package dev.ratelimit.autoconfigure;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.ListedCallers;
import dev.ratelimit.engine.WaitingRoom;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.web.ApiKeys;
import dev.ratelimit.web.Callers;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.PrincipalTiers;
import dev.ratelimit.web.RateLimitHeaders;
import dev.ratelimit.web.ResolvedApiKeys;
import dev.ratelimit.web.WebRules;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The rules that every web stack shares. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
class WebConfiguration {

  private static final int MAX_LOOKUP_COUNTS = 50_000;

  @Bean
  WebRules rateLimitWebRules(
      Settings settings,
      Engine engine,
      ObjectProvider<CallerResolver> callerResolver,
      ObjectProvider<ApiKeyResolver> apiKeyResolver,
      ObjectProvider<FreeRoutes> freeRoutes,
      ObjectProvider<MicroClock> clocks,
      ObjectProvider<WaitingRoom.ThreadPool> threads) {
    MicroClock clock = clocks.getIfAvailable(() -> MicroClock.SYSTEM);
    RateLimitProperties properties = settings.properties();
    ApiKeyResolver keys = apiKeyResolver.getIfAvailable();
    CallerResolver resolver = callerResolver.getIfAvailable();
    boolean withResolver = resolver != null || keys != null;
    Callers callers =
        new Callers(
            resolver,
            new ApiKeys(
                properties.apiKeyHeader(),
                settings.apiKeys(),
                keys == null
                    ? null
                    : new ResolvedApiKeys(
                        keys,
                        properties.apiKeyCacheTtl(),
                        clock,
                        new MemoryStore(clock, MAX_LOOKUP_COUNTS),
                        threads.getIfAvailable())),
            new PrincipalTiers(settings.policies().tiers(), properties.tierClaim()),
            new ClientAddresses(
                settings.trustedProxies(),
                settings.exempt().addresses(),
                settings.blocked().addresses()),
            new ListedCallers(
                settings.exempt().subjects(withResolver),
                settings.blocked().subjects(withResolver),
                settings.policies().tiers()));
    return new WebRules(
        engine,
        callers,
        new RateLimitHeaders(settings.headers(), settings.policies(), clock),
        settings.pathPolicies(),
        () -> freeRoutes.getIfAvailable(() -> List::of).get());
  }
}
