package dev.ratelimit.web.graphql;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Method;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.graphql.data.method.HandlerMethod;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerConfigurer;
import org.springframework.scheduling.SchedulingTaskExecutor;
import reactor.core.scheduler.Schedulers;

/**
 * Moves annotated resolvers that return a plain value off WebFlux's event loops, since they wait
 * for their decision. They run on GraphQL's executor, as all plain resolvers do with virtual
 * threads.
 *
 * @param kinds gives the kind of an annotated method, and null for any other
 */
public record BlockingResolvers(BiFunction<Method, Class<?>, @Nullable ResultKind> kinds)
    implements BeanPostProcessor {

  /** The field that holds the configurer's predicate, which has no getter. */
  public static final String PREDICATE_FIELD = "blockingMethodPredicate";

  @Override
  @SuppressWarnings({"unchecked", "UnnecessaryMethodReference"})
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof AnnotatedControllerConfigurer graphQl) {
      Predicate<HandlerMethod> blocking =
          method -> kinds.apply(method.getMethod(), method.getBeanType()) == ResultKind.PLAIN;
      Executor executor = graphQl.getExecutor();
      // Spring runs no resolver on a pool that prefers short tasks, so such a pool goes behind a
      // lambda.
      if (executor == null) {
        graphQl.setExecutor(task -> Schedulers.boundedElastic().schedule(task));
      } else if (executor instanceof SchedulingTaskExecutor pool && pool.prefersShortLivedTasks()) {
        graphQl.setExecutor(pool::execute);
      } else {
        blocking =
            blocking.or(
                (Predicate<HandlerMethod>)
                    requireNonNull(
                        new DirectFieldAccessor(graphQl).getPropertyValue(PREDICATE_FIELD)));
      }
      graphQl.setBlockingMethodPredicate(blocking);
    }
    return bean;
  }
}
