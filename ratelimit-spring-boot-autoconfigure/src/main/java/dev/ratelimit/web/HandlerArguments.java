package dev.ratelimit.web;

import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;

/**
 * Normalizes a path variable or parameter to the value that its handler receives. For example, 0123
 * and 123 are the same to a {@code long}.
 */
public final class HandlerArguments {

  /** Parsing a number of any size takes quadratic time, so all longer ones share a count. */
  private static final int LONGEST_BIG_NUMBER = 1_000;

  /**
   * The argument types of all controllers. The last two components let a request skip the search
   * for its handler if no handler would convert its value.
   */
  private record Index(
      Map<Method, ArgumentTypes> byMethod,
      ConversionService conversions,
      Set<String> parameters,
      boolean anyPathVariable) {}

  private final Supplier<Index> index;

  /** Reads the controllers at the first request that needs them. */
  public HandlerArguments(ControllerMethods.Finder controllers) {
    this.index = SingletonSupplier.of(() -> index(controllers.find()));
  }

  @Nullable String parameter(WebRequest request, String name, @Nullable String sent) {
    return sent == null || !index.get().parameters.contains(name)
        ? sent
        : convert(sent, typesOf(request.handler()).parameters().get(name));
  }

  @Nullable String pathVariable(WebRequest request, String name, @Nullable String sent) {
    WebRequest.Handler handler =
        sent != null && index.get().anyPathVariable ? request.handler() : null;
    if (sent == null || handler == null) {
      return sent;
    }
    Map<String, TypeDescriptor> types = typesOf(handler).pathVariables();
    if (sent.equals(handler.pathVariables().get(name))) {
      return convert(sent, types.get(name));
    }
    // The policy's pattern and the controller's have different names for the variable.
    for (Map.Entry<String, String> variable : handler.pathVariables().entrySet()) {
      if (variable.getValue().equals(sent) && types.containsKey(variable.getKey())) {
        return convert(sent, types.get(variable.getKey()));
      }
    }
    return sent;
  }

  private ArgumentTypes typesOf(WebRequest.@Nullable Handler handler) {
    Method method = handler == null ? null : handler.method();
    return method == null
        ? ArgumentTypes.NONE
        : index.get().byMethod.getOrDefault(method, ArgumentTypes.NONE);
  }

  private @Nullable String convert(String sent, @Nullable TypeDescriptor type) {
    if (type == null) {
      return sent;
    } else if (sent.length() > LONGEST_BIG_NUMBER && isBigNumber(type.getType())) {
      return "too long";
    }
    try {
      Object value =
          index.get().conversions.convert(sent, TypeDescriptor.valueOf(String.class), type);
      return value == null ? null : CanonicalText.of(value);
    } catch (ConversionException | ArithmeticException invalid) {
      // Spring answers it with 400.
      return sent;
    }
  }

  private static boolean isBigNumber(Class<?> type) {
    return type == BigInteger.class || type == BigDecimal.class || type == Number.class;
  }

  private static Index index(ControllerMethods controllers) {
    Map<Method, ArgumentTypes> byMethod = new HashMap<>();
    Set<String> parameters = new HashSet<>();
    for (HandlerMethod method : controllers.patterns().keySet()) {
      ArgumentTypes types = ArgumentTypes.of(method);
      byMethod.put(method.getMethod(), types);
      parameters.addAll(types.parameters().keySet());
    }
    return new Index(
        byMethod,
        controllers.conversions(),
        parameters,
        byMethod.values().stream().anyMatch(types -> !types.pathVariables().isEmpty()));
  }
}
