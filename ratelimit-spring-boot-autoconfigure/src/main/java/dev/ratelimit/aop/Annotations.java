package dev.ratelimit.aop;

import dev.ratelimit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/** Finds the {@link RateLimited} annotations that govern a method. */
final class Annotations {

  private static final String CONTROLLER = "org.springframework.stereotype.Controller";
  private static final List<String> HTTP_MAPPINGS =
      List.of(
          "org.springframework.web.bind.annotation.RequestMapping",
          "org.springframework.web.service.annotation.HttpExchange");
  private static final List<String> MESSAGE_MAPPINGS =
      List.of(
          "org.springframework.graphql.data.method.annotation.SchemaMapping",
          "org.springframework.graphql.data.method.annotation.BatchMapping",
          "org.springframework.graphql.data.federation.EntityMapping",
          "org.springframework.messaging.handler.annotation.MessageMapping",
          "org.springframework.messaging.simp.annotation.SubscribeMapping");

  /** Who calls a method. */
  enum Role {
    /** Spring, to answer an HTTP request. */
    HTTP_HANDLER,
    /** Spring, to resolve a GraphQL field or to handle a message. */
    MESSAGE_HANDLER,
    /** The application's own code. */
    SERVICE
  }

  private Annotations() {}

  /**
   * Returns the annotations on the method or on one that it overrides. If there are none, returns
   * those on its type.
   */
  static List<RateLimited> of(Method method, Class<?> type) {
    List<RateLimited> own = nearest(method, annotation -> true);
    if (!own.isEmpty()) {
      return own;
    }
    List<RateLimited> shared = nearest(type, annotation -> covers(annotation.getSource(), method));
    return shared.isEmpty() || isEntryPoint(method, type) ? shared : List.of();
  }

  /** Returns the methods of a type that annotations govern. */
  static List<Method> annotatedMethods(Class<?> type) {
    if (!AnnotationUtils.isCandidateClass(type, RateLimited.class)) {
      return List.of();
    }
    Method[] declared = ReflectionUtils.getAllDeclaredMethods(type);
    return Stream.concat(Arrays.stream(declared), Arrays.stream(type.getMethods()))
        .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
        .distinct()
        .filter(method -> !of(method, type).isEmpty())
        .toList();
  }

  static Role roleOf(Method method, Class<?> type) {
    MergedAnnotations annotations = all(method);
    if (!all(type).isPresent(CONTROLLER)) {
      return Role.SERVICE;
    } else if (HTTP_MAPPINGS.stream().anyMatch(annotations::isPresent)) {
      return Role.HTTP_HANDLER;
    }
    return MESSAGE_MAPPINGS.stream().anyMatch(annotations::isPresent)
        ? Role.MESSAGE_HANDLER
        : Role.SERVICE;
  }

  private static boolean isEntryPoint(Method method, Class<?> type) {
    if (all(type).isPresent(CONTROLLER)) {
      // A controller's annotation does not cover its model attributes, binders or exception
      // handlers.
      return roleOf(method, type) != Role.SERVICE;
    }
    return !Modifier.isPrivate(method.getModifiers())
        && !Modifier.isStatic(method.getModifiers())
        && !ReflectionUtils.isObjectMethod(method);
  }

  /** An annotation on an interface covers only the methods of that interface. */
  private static boolean covers(@Nullable Object annotated, Method method) {
    return !(annotated instanceof Class<?> type && type.isInterface())
        || Arrays.stream(type.getMethods())
            .anyMatch(
                its ->
                    its.getName().equals(method.getName())
                        && its.getParameterCount() == method.getParameterCount());
  }

  private static List<RateLimited> nearest(
      AnnotatedElement element, Predicate<MergedAnnotation<RateLimited>> applies) {
    return all(element).stream(RateLimited.class)
        .filter(applies)
        .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
        .map(MergedAnnotation::synthesize)
        .toList();
  }

  private static MergedAnnotations all(AnnotatedElement element) {
    return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY);
  }
}
