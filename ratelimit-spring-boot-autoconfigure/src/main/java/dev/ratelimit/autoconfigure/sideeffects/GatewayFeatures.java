package dev.ratelimit.autoconfigure.sideeffects;

import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.config.BeanDefinition;

/**
 * Removes what Spring Cloud Gateway configures for Redis and Caffeine, where no route needs it. Its
 * Redis limiter would otherwise compete with a limiter of the application's own.
 */
final class GatewayFeatures {

  private static final String SETTINGS = "spring.cloud.gateway";
  private static final String GATEWAY = "org\\.springframework\\.cloud\\.gateway\\.";
  private static final String CONFIG = GATEWAY + "config\\.";
  private static final String LIMITER =
      "org.springframework.cloud.gateway.filter.ratelimit.RateLimiter";

  private final Beans beans;
  private final ApplicationCode code;
  private final ApplicationSettings settings;

  GatewayFeatures(Beans beans, ApplicationCode code, ApplicationSettings settings) {
    this.beans = beans;
    this.code = code;
    this.settings = settings;
  }

  void removeUnused() {
    removeRedis();
    List<String> cache = beans.from(GATEWAY + ".*ResponseCache");
    if (!cache.isEmpty()
        && !settings.mention(SETTINGS, "responsecache")
        && !code.refersTo("cloud/gateway/(.*ResponseCache|filter/factory/cache/|route/builder/)")
        && !routesMayComeLater()) {
      beans.remove(cache);
    }
  }

  private void removeRedis() {
    List<String> redis = beans.from(CONFIG + "GatewayRedisAutoConfiguration");
    if (redis.isEmpty()) {
      return;
    }
    List<String> limiter = redis.stream().filter(beans.ofType(LIMITER)::contains).toList();
    List<String> own =
        beans.ofType(LIMITER).stream().filter(name -> !limiter.contains(name)).toList();
    if (namesTheRedisLimiter()) {
      // The gateway cannot start with two equal limiters, so the application had only its own.
      if (!own.isEmpty() && own.stream().noneMatch(this::winsInjection)) {
        beans.remove(limiter);
      }
      return;
    }
    boolean storesRoutes = redis.contains("redisRouteDefinitionRepository");
    List<String> unused = storesRoutes ? limiter : redis;
    if (!own.isEmpty()) {
      beans.remove(unused);
      return;
    }
    if (settings.mention(SETTINGS, "requestratelimiter")
        || code.refersTo("cloud/gateway/.*(Request|Redis)RateLimiter")) {
      return;
    }
    if (storesRoutes || routesMayComeLater()) {
      // The role tells RedisUse that these beans are not in use, and are kept only for future
      // routes.
      unused.forEach(
          name -> beans.factory().getBeanDefinition(name).setRole(BeanDefinition.ROLE_SUPPORT));
    } else {
      beans.remove(unused);
      // The gateway defines these two only where there is a limiter.
      beans.remove(
          beans.from(CONFIG).stream()
              .filter(
                  Set.of("requestRateLimiterGatewayFilterFactory", "principalNameKeyResolver")
                      ::contains)
              .toList());
    }
  }

  private boolean winsInjection(String limiter) {
    return limiter.equals("rateLimiter")
        || (beans.factory().containsBeanDefinition(limiter)
            && beans.factory().getBeanDefinition(limiter).isPrimary());
  }

  private boolean namesTheRedisLimiter() {
    return settings.mention(SETTINGS, "redisratelimiter")
        || settings.mention(SETTINGS, "redisenabledtrue")
        || code.beansReferTo("cloud/gateway/.*Redis");
  }

  /**
   * Routes from a database, a configuration server or the Actuator endpoint can name any filter.
   */
  private boolean routesMayComeLater() {
    return code.refersTo("cloud/gateway/.*(RouteDefinition|FilterDefinition)")
        || !beans
            .ofType("org.springframework.cloud.gateway.actuate.AbstractGatewayControllerEndpoint")
            .isEmpty()
        || !beans
            .from(
                ".*\\.(cloud\\.(config|consul\\.config|zookeeper\\.config|kubernetes\\..*config)|nacos)\\.")
            .isEmpty();
  }
}
