package dev.ratelimit.autoconfigure.sideeffects;

import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.dao.support.PersistenceExceptionTranslator;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.repository.core.support.RepositoryFactoryInformation;
import org.springframework.transaction.TransactionManager;

/**
 * Removes what Boot configures for Spring Data Redis and its dependencies, where the application
 * has neither code nor settings for it. Code for a connection factory does not count, because the
 * limiter may be its only user.
 */
final class UnusedFeatures {

  private static final String BOOT = "org\\.springframework\\.boot\\.";

  private final Beans beans;
  private final ApplicationCode code;
  private final ApplicationSettings settings;

  UnusedFeatures(Beans beans, ApplicationCode code, ApplicationSettings settings) {
    this.beans = beans;
    this.code = code;
    this.settings = settings;
  }

  void remove() {
    removeUnless(
        this::usesRedis,
        BOOT
            + "data\\.redis\\.autoconfigure\\.DataRedisAnnotationDrivenConfiguration|org\\.springframework\\.data\\.redis\\.annotation\\.");
    removeUnless(
        this::usesSpringData,
        BOOT
            + "(data\\.autoconfigure\\.|autoconfigure\\.data\\.web\\.|actuate\\.autoconfigure\\.metrics\\.data\\.)|org\\.springframework\\.data\\.web\\.config\\.");
    // This one would put a proxy around each @Repository class, and fail on a final one.
    removeUnless(
        this::usesDataAccess, BOOT + ".*\\.PersistenceExceptionTranslationAutoConfiguration");
  }

  private void removeUnless(BooleanSupplier used, String origins) {
    List<String> feature = beans.from(origins);
    if (!feature.isEmpty() && !used.getAsBoolean()) {
      beans.remove(feature);
    }
  }

  private boolean usesRedis() {
    return settings.hasAnyUnder("spring.data.redis.listener")
        || code.refersTo("data/redis/(?!connection/)|boot/data/redis/.*Listener");
  }

  private boolean usesSpringData() {
    return !SpringDataModules.others(beans.factory().getBeanClassLoader()).isEmpty()
        || !beans.ofType(RepositoryFactoryInformation.class).isEmpty()
        || settings.hasAnyUnder("spring.data.web")
        || code.refersTo(
            "data/(?!redis/connection/)|boot/(autoconfigure/data/web|data/autoconfigure)/");
  }

  private boolean usesDataAccess() {
    List<String> redis = beans.ofType(RedisConnectionFactory.class);
    return !redis.containsAll(beans.ofType(PersistenceExceptionTranslator.class))
        || !beans.ofType(TransactionManager.class).isEmpty()
        || code.refersTo("(dao|transaction|jdbc|orm|data/redis/core)/");
  }
}
