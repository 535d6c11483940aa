package dev.ratelimit.autoconfigure;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * A bean that implements one of Boot 3's single-method interfaces. Boot 4 has moved them, so this
 * jar can only name them.
 */
final class Boot3Bean<T> implements FactoryBean<T> {

  private final Class<T> type;
  private final Function<Object[], @Nullable Object> body;

  private Boot3Bean(Class<T> type, Function<Object[], @Nullable Object> body) {
    this.type = type;
    this.body = body;
  }

  static Boot3Bean<?> supplier(String type, Supplier<Object> body) {
    return new Boot3Bean<>(load(type), arguments -> body.get());
  }

  static <A> Boot3Bean<?> consumer(String type, Class<A> argument, Consumer<A> body) {
    return new Boot3Bean<>(
        load(type),
        arguments -> {
          body.accept(argument.cast(arguments[0]));
          return null;
        });
  }

  static Class<?> load(String type) {
    return ClassUtils.resolveClassName(type, Boot3Bean.class.getClassLoader());
  }

  @Override
  public Class<T> getObjectType() {
    return type;
  }

  @Override
  public T getObject() {
    return type.cast(
        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this::invoke));
  }

  private @Nullable Object invoke(Object proxy, Method method, Object[] arguments)
      throws Throwable {
    if (method.isDefault()) {
      return InvocationHandler.invokeDefault(proxy, method, arguments);
    }
    return switch (method.getName()) {
      case "equals" -> proxy == arguments[0];
      case "hashCode" -> System.identityHashCode(proxy);
      case "toString" -> "The rate limiter's " + type.getSimpleName();
      default -> body.apply(arguments);
    };
  }
}
