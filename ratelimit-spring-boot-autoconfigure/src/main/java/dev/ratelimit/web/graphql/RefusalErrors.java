package dev.ratelimit.web.graphql;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.web.response.ProblemBody;
import dev.ratelimit.web.response.RateLimitHeaders;
import dev.ratelimit.web.response.Refusals;
import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.DataFetchingEnvironment;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.execution.DataFetcherExceptionResolver;
import org.springframework.graphql.execution.SubscriptionExceptionResolver;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.method.ControllerAdviceBean;
import reactor.core.publisher.Mono;

/** Turns a refusal into a GraphQL error, ahead of the application's catch-all handlers. */
public final class RefusalErrors
    implements DataFetcherExceptionResolver, SubscriptionExceptionResolver, Ordered {

  private static final ErrorClassification RATE_LIMITED =
      ErrorClassification.errorClassification("RATE_LIMITED");

  private final boolean applicationHasHandler;

  public RefusalErrors(ApplicationContext context) {
    this.applicationHasHandler =
        ControllerAdviceBean.findAnnotatedBeans(context).stream()
            .flatMap(
                advice ->
                    Arrays.stream(
                        ReflectionUtils.getAllDeclaredMethods(
                            requireNonNull(advice.getBeanType()))))
            .anyMatch(RefusalErrors::handlesRefusals);
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public Mono<List<GraphQLError>> resolveException(
      Throwable failure, DataFetchingEnvironment field) {
    return errors(failure, GraphqlErrorBuilder.newError(field));
  }

  @Override
  public Mono<List<GraphQLError>> resolveException(Throwable failure) {
    return errors(failure, GraphqlErrorBuilder.newError());
  }

  private Mono<List<GraphQLError>> errors(Throwable failure, GraphqlErrorBuilder<?> error) {
    RateLimitExceededException refusal = Refusals.behind(failure);
    if (refusal == null || applicationHasHandler) {
      return Mono.empty();
    }
    Decision decision = refusal.decision();
    return Mono.just(
        List.of(
            error
                .message(ProblemBody.detail(decision))
                .errorType(RATE_LIMITED)
                .extensions(
                    decision.retryAfter().equals(Decision.NEVER)
                        ? Map.of()
                        : Map.of("retryAfter", RateLimitHeaders.seconds(decision.retryAfter())))
                .build()));
  }

  private static boolean handlesRefusals(Method method) {
    GraphQlExceptionHandler handler =
        AnnotatedElementUtils.findMergedAnnotation(method, GraphQlExceptionHandler.class);
    return handler != null
        && Arrays.asList(handler.value().length > 0 ? handler.value() : method.getParameterTypes())
            .contains(RateLimitExceededException.class);
  }
}
