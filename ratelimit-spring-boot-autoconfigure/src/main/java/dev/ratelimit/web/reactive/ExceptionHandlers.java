package dev.ratelimit.web.reactive;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.web.response.RefusalHandlers;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.InvocableHandlerMethod;
import org.springframework.web.reactive.result.method.annotation.ModelMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.PrincipalMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.RequestAttributeMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.RequestHeaderMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ServerWebExchangeMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.WebSessionMethodArgumentResolver;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Runs the application's {@code @ExceptionHandler} for a refusal, inside the dispatcher or not. */
final class ExceptionHandlers {

  private final RefusalHandlers methods;
  private final Handlers handlers;
  private final List<HandlerResultHandler> writers;
  private final List<HandlerMethodArgumentResolver> arguments;

  ExceptionHandlers(ApplicationContext context, Handlers handlers) {
    ReactiveAdapterRegistry adapters = ReactiveAdapterRegistry.getSharedInstance();
    this.methods = new RefusalHandlers(context);
    this.handlers = handlers;
    this.writers = context.getBeanProvider(HandlerResultHandler.class).orderedStream().toList();
    this.arguments =
        List.of(
            new RequestHeaderMethodArgumentResolver(null, adapters),
            new RequestAttributeMethodArgumentResolver(null, adapters),
            new ModelMethodArgumentResolver(adapters),
            new ServerWebExchangeMethodArgumentResolver(adapters),
            new PrincipalMethodArgumentResolver(adapters),
            new WebSessionMethodArgumentResolver(adapters));
  }

  Mono<HandlerMethod> find(ServerWebExchange exchange) {
    return methods.isEmpty()
        ? Mono.empty()
        : handlers
            .method(exchange)
            .singleOptional()
            .mapNotNull(controller -> methods.find(controller.orElse(null)));
  }

  Mono<Void> run(
      HandlerMethod handler, ServerWebExchange exchange, RateLimitExceededException refusal) {
    InvocableHandlerMethod method = new InvocableHandlerMethod(handler);
    method.setArgumentResolvers(arguments);
    exchange.getAttributes().remove(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE);
    return method
        .invoke(exchange, new BindingContext(), refusal)
        .flatMap(
            result ->
                Flux.fromIterable(writers)
                    .filter(writer -> writer.supports(result))
                    .next()
                    .flatMap(writer -> writer.handleResult(exchange, result)));
  }
}
