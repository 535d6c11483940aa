package dev.ratelimit.aop;

import dev.ratelimit.threads.ReactorBridge;
import java.lang.reflect.Method;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** The return types for which the interceptor can tell when a method's work has ended. */
final class ReturnTypes {

  static final boolean REACTOR =
      ClassUtils.isPresent("reactor.core.publisher.Mono", ReturnTypes.class.getClassLoader());

  private ReturnTypes() {}

  /** Returns whether the method is synchronous, or returns a future or one of Reactor's types. */
  static boolean isSupported(Method method) {
    Class<?> type = method.getReturnType();
    return CompletionStage.class.isAssignableFrom(type)
        || isPublisher(type)
        || !isAsynchronous(method);
  }

  /** Returns whether a method of this type is charged for each subscription. */
  static boolean isPublisher(Class<?> type) {
    return REACTOR && ReactorBridge.isPublisher(type);
  }

  private static boolean isAsynchronous(Method method) {
    Class<?> type = method.getReturnType();
    return KotlinDetector.isSuspendingFunction(method)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null
        // The registry is empty without Reactive Streams.
        || Flow.Publisher.class.isAssignableFrom(type);
  }
}
