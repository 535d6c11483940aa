package dev.ratelimit.aop;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.RateLimited;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/**
 * Parses every bean's annotations at start-up and keeps the rules. An invalid annotation stops
 * start-up.
 */
public final class LimitedMethods implements MethodRules.Finder, BeanPostProcessor {

  private final ConfigurableListableBeanFactory beans;

  /** Neither map needs eviction: their keys are the application's methods and classes. */
  private final Map<MethodClassKey, Optional<LimitedMethod>> methods = new ConcurrentHashMap<>();

  private final Map<Class<?>, Boolean> typesRead = new ConcurrentHashMap<>();

  public LimitedMethods(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Returns the kind of an annotated method, or null if it is not annotated. */
  public @Nullable ResultKind kindOf(Method method, Class<?> beanType) {
    LimitedMethod limited = rulesOf(method, beanType);
    return limited == null ? null : limited.resultKind();
  }

  @Override
  public @Nullable MethodRules find(Method method, Class<?> beanType) {
    return rulesOf(method, beanType);
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    readAll(bean.getClass());
    return bean;
  }

  /** Parses the annotations of lazy and scoped beans, which do not exist yet. */
  public void readBeansNotYetCreated() {
    for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
      Class<?> type = beans.containsSingleton(name) ? null : beans.getType(name, false);
      if (type != null) {
        readAll(type);
      }
    }
  }

  /** Validates all annotations against new policies, and returns an action that applies them. */
  public Runnable reread(PolicyRegistry next) {
    List<Runnable> changes =
        methods.values().stream()
            .flatMap(Optional::stream)
            .distinct()
            .map(method -> method.reread(next))
            .toList();
    return () -> changes.forEach(Runnable::run);
  }

  /** Returns the kinds of the annotated methods that the application's own code calls. */
  public Set<ResultKind> kindsOfServices() {
    return methods.values().stream()
        .flatMap(Optional::stream)
        .filter(LimitedMethod::isService)
        .map(LimitedMethod::resultKind)
        .collect(Collectors.toSet());
  }

  /** Returns whether annotations govern any method of the type. */
  boolean readAll(Class<?> beanType) {
    Class<?> type = ClassUtils.getUserClass(beanType);
    Boolean limited = typesRead.get(type);
    if (limited == null) {
      List<Method> annotated = Annotations.annotatedMethods(type);
      annotated.forEach(method -> rulesOf(method, type));
      limited = !annotated.isEmpty();
      typesRead.put(type, limited);
    }
    return limited;
  }

  @Nullable LimitedMethod rulesOf(Method method, Class<?> beanType) {
    MethodClassKey key = new MethodClassKey(method, beanType);
    Optional<LimitedMethod> known = methods.get(key);
    if (known == null) {
      Class<?> type = ClassUtils.getUserClass(beanType);
      // A JDK proxy's own methods are final and have no parameter names; its interfaces' do.
      Method specific =
          Proxy.isProxyClass(type)
              ? declaration(method, type)
              : AopUtils.getMostSpecificMethod(method, type);
      Class<?> owner = Proxy.isProxyClass(type) ? specific.getDeclaringClass() : type;
      // The filter and the interceptor compare rules by identity. So a method gets the same object
      // whether it is reached through its class, an interface or a proxy.
      Optional<LimitedMethod> rules =
          specific.equals(method) && owner == beanType
              ? read(method, owner)
              : Optional.ofNullable(rulesOf(specific, owner));
      known = requireNonNullElse(methods.putIfAbsent(key, rules), rules);
    }
    return known.orElse(null);
  }

  private static Method declaration(Method method, Class<?> proxyType) {
    return Arrays.stream(proxyType.getInterfaces())
        .map(
            type ->
                ClassUtils.getMethodIfAvailable(type, method.getName(), method.getParameterTypes()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElseGet(() -> ClassUtils.getMethod(Object.class, "toString"));
  }

  private Optional<LimitedMethod> read(Method method, Class<?> type) {
    List<RateLimited> annotations = Annotations.of(method, type);
    if (annotations.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new LimitedMethod(
            method,
            type,
            policies -> new RuleReader(method, type, policies, beans).read(annotations),
            beans.getBean(PolicyRegistry.class)));
  }
}
