package dev.ratelimit.web.reactive.controller;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.ResultKind;
import dev.ratelimit.threads.Workers;
import dev.ratelimit.web.reactive.Handlers;
import dev.ratelimit.web.reactive.ReactiveRequest;
import dev.ratelimit.web.reactive.RefusalWriter;
import dev.ratelimit.web.response.Refusals;
import java.lang.reflect.Method;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Wraps WebFlux's adapter for controllers. It runs annotated methods that return no publisher on
 * {@link HandlerThreads}. It also answers refusals itself, so that a controller's catch-all
 * exception handler does not get them.
 */
public final class ControllerAdapter
    implements HandlerAdapter, Ordered, SmartInitializingSingleton, AutoCloseable {

  /** Tomcat's default number of request threads. */
  private static final int THREADS = 200;

  private static final int MAX_QUEUED = 50_000;

  private final Handlers handlers;
  private final BiFunction<Method, Class<?>, @Nullable ResultKind> kinds;
  private final RefusalWriter refusals;
  private final Workers workers = new Workers("ratelimit-handlers-", THREADS, MAX_QUEUED);
  private final Supplier<RequestMappingHandlerAdapter> standard;
  private final HandlerThreads threads;
  private final Supplier<HandlerAdapter> blocking;

  public ControllerAdapter(
      ApplicationContext context,
      Handlers handlers,
      BiFunction<Method, Class<?>, @Nullable ResultKind> kinds,
      ReactorBridge bridge,
      RefusalWriter refusals) {
    this.standard =
        SingletonSupplier.of(
            () ->
                context.getBean(
                    "requestMappingHandlerAdapter", RequestMappingHandlerAdapter.class));
    this.handlers = handlers;
    this.kinds = kinds;
    this.refusals = refusals;
    this.threads = new HandlerThreads(context, workers, bridge);
    this.blocking = SingletonSupplier.of(() -> copyOnOurThreads(context));
  }

  /** Builds the second adapter at start-up, so that no event loop has to wait for it. */
  @Override
  public void afterSingletonsInstantiated() {
    if (handlers.methods().values().stream().anyMatch(this::blocks)) {
      var unused = blocking.get();
    }
  }

  @Override
  public boolean supports(Object handler) {
    return handler instanceof HandlerMethod;
  }

  @Override
  public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
    HandlerMethod method = (HandlerMethod) handler;
    return (blocks(method)
            ? handleBlocking(exchange, method)
            : standard.get().handle(exchange, handler))
        .map(this::answeringRefusals);
  }

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE - 1;
  }

  @Override
  public void close() {
    workers.close();
  }

  private boolean blocks(HandlerMethod method) {
    ResultKind kind = kinds.apply(method.getMethod(), method.getBeanType());
    return threads.blocks(method) || (kind != null && !kind.hasContext());
  }

  private Mono<HandlerResult> handleBlocking(ServerWebExchange exchange, HandlerMethod method) {
    return Mono.deferContextual(
        context -> {
          ReactiveRequest current = ReactiveRequest.of(context);
          current.dispatchTo(handlers.rulesOf(method));
          return blocking
              .get()
              .handle(exchange, method)
              .singleOptional()
              .flatMap(
                  result -> {
                    RateLimitExceededException refusal = current.refusal();
                    current.dispatchTo(null);
                    return refusal == null ? Mono.justOrEmpty(result) : answer(exchange, refusal);
                  });
        });
  }

  private HandlerResult answeringRefusals(HandlerResult result) {
    DispatchExceptionHandler others = result.getExceptionHandler();
    return result.setExceptionHandler(
        (exchange, failure) ->
            others == null || Refusals.behind(failure) != null
                ? answer(exchange, failure)
                : others.handleError(exchange, failure));
  }

  private Mono<HandlerResult> answer(ServerWebExchange exchange, Throwable failure) {
    return refusals.handle(exchange, failure).then(Mono.empty());
  }

  private HandlerAdapter copyOnOurThreads(ApplicationContext context) {
    RequestMappingHandlerAdapter original = standard.get();
    RequestMappingHandlerAdapter copy = new RequestMappingHandlerAdapter();
    copy.setMessageReaders(original.getMessageReaders());
    copy.setWebBindingInitializer(original.getWebBindingInitializer());
    copy.setArgumentResolverConfigurer(original.getArgumentResolverConfigurer());
    copy.setContentTypeResolver(original.getContentTypeResolver());
    copy.setReactiveAdapterRegistry(original.getReactiveAdapterRegistry());
    copy.setBlockingMethodPredicate(method -> true);
    // An executor passed to setBlockingExecutor() cannot tell which request a task belongs to,
    // since the arguments can arrive on any thread. A scheduler can ask the task's subscriber.
    new DirectFieldAccessor(copy).setPropertyValue("scheduler", threads);
    return (HandlerAdapter)
        context
            .getAutowireCapableBeanFactory()
            .initializeBean(copy, "rateLimitBlockingHandlerAdapter");
  }
}
