package dev.ratelimit.web.login;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Makes up requests at start-up, to ask Spring Security's matchers about a method and a path. */
public final class Stubs {

  private Stubs() {}

  /** Returns an object that has these results, by method name, and throws if asked for more. */
  public static <T> T of(Class<T> type, Map<String, Optional<?>> results) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Optional<?> result = results.get(method.getName());
          if (result != null) {
            return result.orElse(null);
          } else if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
          }
          throw new UnsupportedOperationException(method.getName());
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  /** Returns the answer, or false if the question needs more of a request than a stub has. */
  public static boolean isCertain(BooleanSupplier question) {
    try {
      return question.getAsBoolean();
    } catch (RuntimeException needsARealRequest) {
      return false;
    }
  }
}
