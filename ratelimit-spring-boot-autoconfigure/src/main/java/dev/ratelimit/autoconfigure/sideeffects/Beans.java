package dev.ratelimit.autoconfigure.sideeffects;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads and changes bean definitions without creating a bean. */
final class Beans {

  /** Every bean of the limiter has a name that starts with this. */
  static final String PREFIX = "dev.ratelimit.";

  private final ConfigurableListableBeanFactory factory;

  Beans(ConfigurableListableBeanFactory factory) {
    this.factory = factory;
  }

  ConfigurableListableBeanFactory factory() {
    return factory;
  }

  BeanDefinitionRegistry registry() {
    return (BeanDefinitionRegistry) factory;
  }

  Stream<String> names() {
    return Stream.of(factory.getBeanDefinitionNames())
        .filter(name -> !factory.getBeanDefinition(name).isAbstract());
  }

  List<String> ofType(Class<?> type) {
    return List.of(factory.getBeanNamesForType(type, true, false));
  }

  List<String> ofType(String type) {
    Class<?> loaded = load(type);
    return loaded == null ? List.of() : ofType(loaded);
  }

  /** Returns the beans whose {@link #origin} starts with a match of the pattern. */
  List<String> from(String pattern) {
    Pattern start = Pattern.compile(pattern);
    return names().filter(name -> start.matcher(origin(name)).lookingAt()).toList();
  }

  /** Returns the beans that neither Spring's projects nor the limiter define. */
  Stream<String> ofApplication() {
    return names().filter(name -> isApplicationClass(origin(name)));
  }

  static boolean isApplicationClass(String name) {
    return !name.startsWith("org.springframework.")
        && !name.startsWith("java.")
        && !isOurConfiguration(name);
  }

  static boolean isOurConfiguration(String name) {
    return name.startsWith(PREFIX + "autoconfigure.")
        && name.matches("[a-z.]+\\w+Configuration(\\$.*)?");
  }

  /**
   * Returns the name of the class that has the bean's factory method, or else of the bean's class.
   */
  String origin(String name) {
    if (!factory.containsBeanDefinition(name)) {
      return "";
    }
    BeanDefinition definition = factory.getBeanDefinition(name);
    String owner = definition.getFactoryBeanName();
    String origin = owner == null ? definition.getBeanClassName() : origin(owner);
    return origin == null ? "" : origin.replaceFirst("\\$\\$.*", "");
  }

  /** Returns {@code Object} if the type is not known before the bean is created. */
  Class<?> type(String name) {
    try {
      return ClassUtils.getUserClass(
          requireNonNullElse(factory.getType(name, false), Object.class));
    } catch (BeansException | LinkageError e) {
      // The class name may hold a placeholder that is not yet resolved.
      return Object.class;
    }
  }

  /** Returns the bean's type with its type arguments. */
  ResolvableType genericType(String name) {
    ResolvableType plain = ResolvableType.forClass(type(name));
    ResolvableType declared =
        factory.containsBeanDefinition(name)
            ? factory.getMergedBeanDefinition(name).getResolvableType()
            : plain;
    return declared.toClass() == plain.toClass() ? declared : plain;
  }

  /**
   * Returns whether the bean has a field, constructor parameter or factory method parameter of a
   * matching type, also as a type argument such as that of an {@code ObjectProvider}.
   */
  boolean takes(String name, Predicate<Class<?>> wanted) {
    List<Type> types = new ArrayList<>();
    try {
      Class<?> type = type(name);
      if (isApplicationClass(type.getName())) {
        ReflectionUtils.doWithFields(type, field -> types.add(field.getGenericType()));
        Stream.of(type.getDeclaredConstructors())
            .forEach(constructor -> types.addAll(List.of(constructor.getGenericParameterTypes())));
      }
      if (factory.getMergedBeanDefinition(name) instanceof RootBeanDefinition root) {
        Method method = root.getResolvedFactoryMethod();
        if (method != null) {
          types.addAll(List.of(method.getGenericParameterTypes()));
        }
      }
      return types.stream()
          .map(ResolvableType::forType)
          .flatMap(taken -> Stream.concat(Stream.of(taken), Stream.of(taken.getGenerics())))
          .anyMatch(taken -> wanted.test(taken.toClass()));
    } catch (IllegalStateException | TypeNotPresentException | LinkageError e) {
      // The class refers to an optional dependency, so Spring cannot inject its fields either.
      return false;
    }
  }

  void remove(List<String> names) {
    names.stream()
        .filter(factory::containsBeanDefinition)
        .forEach(registry()::removeBeanDefinition);
  }

  @Nullable Class<?> load(String type) {
    try {
      return ClassUtils.forName(type, factory.getBeanClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }
}
