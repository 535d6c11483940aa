package dev.ratelimit.web.servlet;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RateLimitExceededException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/**
 * Runs the application's {@code @ExceptionHandler} for {@link RateLimitExceededException}. It skips
 * catch-all handlers, which would turn a refusal into a 500.
 */
final class ExceptionHandlers extends ExceptionHandlerExceptionResolver {

  private static final ClassValue<Optional<Method>> HANDLER_OF_TYPE =
      new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
          ExceptionHandlerMethodResolver methods = new ExceptionHandlerMethodResolver(type);
          Method catchAll = methods.resolveMethodByExceptionType(RuntimeException.class);
          return Optional.ofNullable(
                  methods.resolveMethodByExceptionType(RateLimitExceededException.class))
              .filter(method -> !method.equals(catchAll));
        }
      };

  private final Map<ControllerAdviceBean, Method> advice = new LinkedHashMap<>();
  private final boolean anyHandler;

  ExceptionHandlers(ApplicationContext context) {
    for (ControllerAdviceBean bean : ControllerAdviceBean.findAnnotatedBeans(context)) {
      handlerOf(bean.getBeanType()).ifPresent(method -> advice.put(bean, method));
    }
    boolean inControllers =
        Arrays.stream(context.getBeanNamesForAnnotation(Controller.class))
            .anyMatch(name -> handlerOf(context.getType(name)).isPresent());
    this.anyHandler = (inControllers || !advice.isEmpty()) && copyConverters(context);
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
    Class<?> type = controller == null ? null : controller.getBeanType();
    Optional<Method> own = handlerOf(type);
    if (controller != null && own.isPresent()) {
      return new ServletInvocableHandlerMethod(controller.getBean(), own.get());
    }
    for (Map.Entry<ControllerAdviceBean, Method> entry : advice.entrySet()) {
      if (entry.getKey().isApplicableToBeanType(type)) {
        return new ServletInvocableHandlerMethod(entry.getKey().resolveBean(), entry.getValue());
      }
    }
    return null;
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

  private static Optional<Method> handlerOf(@Nullable Class<?> type) {
    return type == null ? Optional.empty() : HANDLER_OF_TYPE.get(ClassUtils.getUserClass(type));
  }
}
