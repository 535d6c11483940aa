package dev.ratelimit.web.response;

import dev.ratelimit.RateLimitExceededException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/**
 * The application's {@code @ExceptionHandler}s for {@link RateLimitExceededException}, without its
 * catch-all handlers, which would turn a refusal into a 500.
 */
public final class RefusalHandlers {

  /** Marks a handler of the limiter's own. */
  public interface BuiltIn {}

  private static final ClassValue<Optional<Method>> HANDLER_OF_TYPE =
      new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
          ExceptionHandlerMethodResolver methods = new ExceptionHandlerMethodResolver(type);
          Method catchAll = methods.resolveMethodByExceptionType(RuntimeException.class);
          return Optional.ofNullable(
                  methods.resolveMethodByExceptionType(RateLimitExceededException.class))
              .filter(method -> !method.equals(catchAll) && !BuiltIn.class.isAssignableFrom(type));
        }
      };

  private final Map<ControllerAdviceBean, Method> advice = new LinkedHashMap<>();
  private final boolean inControllers;

  public RefusalHandlers(ApplicationContext context) {
    for (ControllerAdviceBean bean : ControllerAdviceBean.findAnnotatedBeans(context)) {
      handlerOf(bean.getBeanType()).ifPresent(method -> advice.put(bean, method));
    }
    this.inControllers =
        Arrays.stream(context.getBeanNamesForAnnotation(Controller.class))
            .anyMatch(name -> handlerOf(context.getType(name)).isPresent());
  }

  public boolean isEmpty() {
    return !inControllers && advice.isEmpty();
  }

  /** Returns the exception handler for a request, or null. The request may have no controller. */
  public @Nullable HandlerMethod find(@Nullable HandlerMethod controller) {
    Class<?> type = controller == null ? null : controller.getBeanType();
    Optional<Method> own = handlerOf(type);
    if (controller != null && own.isPresent()) {
      return new HandlerMethod(controller.getBean(), own.get());
    }
    for (Map.Entry<ControllerAdviceBean, Method> entry : advice.entrySet()) {
      if (entry.getKey().isApplicableToBeanType(type)) {
        return new HandlerMethod(entry.getKey().resolveBean(), entry.getValue());
      }
    }
    return null;
  }

  private static Optional<Method> handlerOf(@Nullable Class<?> type) {
    return type == null ? Optional.empty() : HANDLER_OF_TYPE.get(ClassUtils.getUserClass(type));
  }
}
