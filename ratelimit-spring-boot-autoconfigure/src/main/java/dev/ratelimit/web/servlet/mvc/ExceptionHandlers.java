package dev.ratelimit.web.servlet.mvc;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.web.response.RefusalHandlers;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/** Runs the application's {@code @ExceptionHandler} for {@link RateLimitExceededException}. */
final class ExceptionHandlers extends ExceptionHandlerExceptionResolver {

  private final RefusalHandlers methods;
  private final boolean anyHandler;

  ExceptionHandlers(ApplicationContext context) {
    this.methods = new RefusalHandlers(context);
    this.anyHandler = !methods.isEmpty() && copyConverters(context);
  }

  boolean answer(
      HttpServletRequest request,
      HttpServletResponse response,
      Supplier<@Nullable HandlerMethod> controller,
      RateLimitExceededException refusal) {
    if (!anyHandler) {
      return false;
    }
    ModelAndView result =
        doResolveHandlerMethodException(request, response, controller.get(), refusal);
    // Views are the dispatcher's business, and the filter runs outside of it.
    return result != null && result.isEmpty();
  }

  @Override
  protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
      @Nullable HandlerMethod controller, Exception exception, ServletWebRequest request) {
    HandlerMethod handler = methods.find(controller);
    return handler == null ? null : new ServletInvocableHandlerMethod(handler);
  }

  /** Takes over how MVC's own resolver passes arguments and writes results. */
  private boolean copyConverters(ApplicationContext context) {
    for (HandlerExceptionResolverComposite all :
        context.getBeanProvider(HandlerExceptionResolverComposite.class)) {
      for (HandlerExceptionResolver resolver : all.getExceptionResolvers()) {
        if (resolver instanceof ExceptionHandlerExceptionResolver mvc) {
          setArgumentResolvers(requireNonNull(mvc.getArgumentResolvers()).getResolvers());
          setReturnValueHandlers(requireNonNull(mvc.getReturnValueHandlers()).getHandlers());
          return true;
        }
      }
    }
    return false;
  }
}
