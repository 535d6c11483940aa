package dev.ratelimit.autoconfigure.sideeffects;

import java.lang.annotation.Annotation;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.Order;
import org.springframework.data.repository.Repository;

/**
 * Explains a repository that strict mode dropped where {@link SingleModuleClassLoader} could not
 * prevent it.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class StrictRepositoryModeFailureAnalyzer
    extends AbstractFailureAnalyzer<NoSuchBeanDefinitionException> {

  private final @Nullable BeanFactory factory;

  StrictRepositoryModeFailureAnalyzer(@Nullable BeanFactory factory) {
    this.factory = factory;
  }

  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable rootFailure, NoSuchBeanDefinitionException cause) {
    Class<?> type = cause.getBeanType();
    if (type == null
        || cause.getNumberOfBeansFound() != 0
        || !Repository.class.isAssignableFrom(type)
        || factory == null
        || !factory.containsBean(SingleModuleClassLoader.STRICT_MODE)) {
      return null;
    }
    Class<?> entity = ResolvableType.forClass(Repository.class, type).getGeneric(0).toClass();
    if (Stream.of(entity.getAnnotations())
        .anyMatch(StrictRepositoryModeFailureAnalyzer::namesAStore)) {
      return null;
    }
    return new FailureAnalysis(
        "There is no bean for the repository %s. The rate limiter's starter brings Spring Data Redis, which puts Spring Data into strict repository mode in this application. That mode skips a repository whose entity does not name its store."
            .formatted(type.getName()),
        "Annotate %s for its store: @Table for JDBC and R2DBC, @Entity for JPA, @Document for MongoDB or @RedisHash for Redis."
            .formatted(entity.getName()),
        cause);
  }

  private static boolean namesAStore(Annotation annotation) {
    return annotation
        .annotationType()
        .getSimpleName()
        .matches("Table|Entity|Document|Node|RedisHash");
  }
}
