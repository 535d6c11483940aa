package dev.ratelimit.web;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.temporal.Temporal;
import java.util.Currency;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.beans.BeanUtils;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.method.HandlerMethod;

/**
 * The types of one controller method's path variables and parameters that have several spellings.
 */
record ArgumentTypes(
    Map<String, TypeDescriptor> pathVariables, Map<String, TypeDescriptor> parameters) {

  /**
   * The types that are converted. The application's own classes are not, since their converters may
   * query a database.
   */
  private static final List<Class<?>> VALUE_TYPES =
      List.of(
          Number.class,
          Boolean.class,
          UUID.class,
          Enum.class,
          Temporal.class,
          Locale.class,
          Currency.class);

  static final ArgumentTypes NONE = new ArgumentTypes(Map.of(), Map.of());

  static ArgumentTypes of(HandlerMethod method) {
    ArgumentTypes types = new ArgumentTypes(new HashMap<>(), new HashMap<>());
    for (MethodParameter shared : method.getMethodParameters()) {
      MethodParameter argument = shared.clone();
      argument.initParameterNameDiscovery(new DefaultParameterNameDiscoverer());
      types.add(argument);
    }
    return types;
  }

  private void add(MethodParameter argument) {
    PathVariable variable = argument.getParameterAnnotation(PathVariable.class);
    RequestParam parameter = argument.getParameterAnnotation(RequestParam.class);
    TypeDescriptor type = new TypeDescriptor(argument);
    if (variable != null) {
      put(pathVariables, nameOf(argument, variable.name()), type);
    } else if (parameter != null) {
      put(parameters, nameOf(argument, parameter.name()), type);
    } else if (isBoundByName(argument)) {
      put(parameters, nameOf(argument, ""), type);
      if (!BeanUtils.isSimpleProperty(type.getType()) && type.getType() != Optional.class) {
        ReflectionUtils.doWithFields(
            type.getType(), this::addField, field -> !Modifier.isStatic(field.getModifiers()));
      }
    }
  }

  /** Adds a form object's field, which Spring binds from both parameters and path variables. */
  private void addField(Field field) {
    put(parameters, field.getName(), new TypeDescriptor(field));
    put(pathVariables, field.getName(), new TypeDescriptor(field));
  }

  private static boolean isBoundByName(MethodParameter argument) {
    return Stream.of(argument.getParameterAnnotations())
        .map(annotation -> annotation.annotationType())
        .noneMatch(
            type ->
                type != ModelAttribute.class
                    && type.getPackage().equals(ModelAttribute.class.getPackage()));
  }

  private static String nameOf(MethodParameter argument, String stated) {
    return stated.isEmpty() ? requireNonNullElse(argument.getParameterName(), "") : stated;
  }

  private static void put(Map<String, TypeDescriptor> types, String name, TypeDescriptor declared) {
    TypeDescriptor type =
        declared.getType() == Optional.class
            ? TypeDescriptor.valueOf(declared.getResolvableType().getGeneric().toClass())
            : declared;
    if (VALUE_TYPES.stream().anyMatch(known -> known.isAssignableFrom(type.getObjectType()))) {
      types.putIfAbsent(
          name, new TypeDescriptor(type.getResolvableType(), null, declared.getAnnotations()));
    }
  }
}
