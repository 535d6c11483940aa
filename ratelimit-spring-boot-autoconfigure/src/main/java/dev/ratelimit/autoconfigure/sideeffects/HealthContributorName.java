package dev.ratelimit.autoconfigure.sideeffects;

import java.util.List;
import java.util.stream.Stream;

/**
 * Gives our health contributor the name {@code rateLimit}. Boot takes that name from the bean's, so
 * this one bean loses our prefix, unless the application has a contributor or a group of that name.
 */
final class HealthContributorName {

  private static final String BEAN = Beans.PREFIX + "rateLimitHealthIndicator";

  /** Boot names the contributor {@code rateLimit} for each of these. */
  private static final List<String> SHORT_NAMES =
      List.of("rateLimitHealthIndicator", "rateLimitHealthContributor", "rateLimit");

  private HealthContributorName() {}

  static void shorten(Beans beans, ApplicationSettings settings) {
    if (!beans.factory().containsBeanDefinition(BEAN)
        || settings.healthGroups().containsKey("rateLimit")
        || SHORT_NAMES.stream()
            .filter(beans.factory()::containsLocalBean)
            .map(beans::type)
            .anyMatch(HealthContributorName::isContributor)) {
      return;
    }
    SHORT_NAMES.stream()
        .filter(name -> !beans.factory().containsLocalBean(name))
        .findFirst()
        .ifPresent(
            name -> {
              beans
                  .registry()
                  .registerBeanDefinition(name, beans.factory().getBeanDefinition(BEAN));
              beans.remove(List.of(BEAN));
            });
  }

  private static boolean isContributor(Class<?> type) {
    return type.getName().matches("org\\.springframework\\.boot\\..*HealthContributor")
        || Stream.concat(Stream.of(type.getInterfaces()), Stream.ofNullable(type.getSuperclass()))
            .anyMatch(HealthContributorName::isContributor);
  }
}
