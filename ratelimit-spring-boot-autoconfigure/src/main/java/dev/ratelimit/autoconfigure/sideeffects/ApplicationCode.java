package dev.ratelimit.autoconfigure.sideeffects;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.io.support.ResourcePatternUtils;
import org.springframework.util.ClassUtils;

/**
 * Tells which of Spring's types the application's code refers to. It reads class files and loads no
 * class, and so it also sees what only a method body or a lambda uses.
 */
final class ApplicationCode {

  private static final String SPRING = "org/springframework/";

  private final Beans beans;
  private final ResourceLoader resources;

  /** For each class that was read, the types that it refers to, without {@link #SPRING}. */
  private final Map<String, Set<String>> references = new HashMap<>();

  private final Map<String, List<String>> classesByPackage = new HashMap<>();

  ApplicationCode(Beans beans, ResourceLoader resources) {
    this.beans = beans;
    this.resources = resources;
  }

  /**
   * Returns whether a class in the application's packages, or of one of its beans, refers to a type
   * whose name starts with a match of the pattern, such as {@code data/redis/}.
   */
  boolean refersTo(String pattern) {
    return classesReferringTo(pattern).anyMatch(name -> !isConditional(name))
        || beansReferTo(pattern);
  }

  /** A class with a profile or a condition counts only if it has become a bean. */
  private boolean isConditional(String className) {
    return referring(
            Stream.of(className),
            "context/annotation/(Profile|Conditional)|boot/autoconfigure/condition/")
        .findAny()
        .isPresent();
  }

  /**
   * Looks only at the classes of beans, which leaves out the configuration of inactive profiles.
   */
  boolean beansReferTo(String pattern) {
    return referring(
            beans
                .ofApplication()
                .flatMap(
                    name -> Stream.<Class<?>>of(beans.load(beans.origin(name)), beans.type(name)))
                .flatMap(
                    type -> Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass))
                .map(Class::getName)
                .filter(Beans::isApplicationClass),
            pattern)
        .findAny()
        .isPresent();
  }

  /** Returns the classes in the application's packages that refer to such a type. */
  Stream<String> classesReferringTo(String pattern) {
    return referring(
        packages().stream()
            .flatMap(name -> classesByPackage.computeIfAbsent(name, this::scan).stream()),
        pattern);
  }

  private Stream<String> referring(Stream<String> classes, String pattern) {
    Pattern start = Pattern.compile(pattern);
    return classes.filter(
        name ->
            references.computeIfAbsent(name, this::read).stream()
                .anyMatch(type -> start.matcher(type).lookingAt()));
  }

  /** Boot registers these packages too late for us, so they are also read from the annotations. */
  private Set<String> packages() {
    Set<String> packages = new HashSet<>();
    for (String name : beans.names().toList()) {
      if (beans.factory().getBeanDefinition(name) instanceof AnnotatedBeanDefinition bean
          && bean.getMetadata().isAnnotated(AutoConfigurationPackage.class.getName())) {
        MergedAnnotation<?> annotation =
            bean.getMetadata().getAnnotations().get(AutoConfigurationPackage.class);
        packages.add(ClassUtils.getPackageName(bean.getMetadata().getClassName()));
        packages.addAll(List.of(annotation.getStringArray("basePackages")));
        Stream.of(annotation.getClassArray("basePackageClasses"))
            .map(Class::getPackageName)
            .forEach(packages::add);
      }
    }
    if (AutoConfigurationPackages.has(beans.factory())) {
      packages.addAll(AutoConfigurationPackages.get(beans.factory()));
    }
    return packages;
  }

  private List<String> scan(String packageName) {
    String folder =
        packageName.isEmpty() ? "" : ClassUtils.convertClassNameToResourcePath(packageName) + "/";
    List<String> classes = new ArrayList<>();
    try {
      for (Resource file :
          ResourcePatternUtils.getResourcePatternResolver(resources)
              .getResources("classpath*:" + folder + "**/*.class")) {
        byte[] bytes = file.getContentAsByteArray();
        String name = className(bytes);
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        // What a test refers to must not make the application differ from the one that is deployed.
        boolean test = text.contains("org/junit/") || text.contains("org/testng/");
        if (name != null && !test && Beans.isApplicationClass(name)) {
          classes.add(name);
          references.put(name, springTypesIn(text));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the classes of package " + packageName, e);
    }
    return classes;
  }

  private static @Nullable String className(byte[] classFile) {
    try {
      return new ClassReader(classFile).getClassName().replace('/', '.');
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      return null;
    }
  }

  private Set<String> read(String className) {
    try {
      return springTypesIn(
          resources
              .getResource(
                  "classpath:" + ClassUtils.convertClassNameToResourcePath(className) + ".class")
              .getContentAsString(StandardCharsets.ISO_8859_1));
    } catch (IOException e) {
      // A generated class has no file.
      return Set.of();
    }
  }

  private static Set<String> springTypesIn(String text) {
    Set<String> types = new HashSet<>();
    for (int at = text.indexOf(SPRING); at >= 0; at = text.indexOf(SPRING, at + 1)) {
      int start = at + SPRING.length();
      int end = start;
      while (end < text.length() && isInTypeName(text.charAt(end))) {
        end++;
      }
      types.add(text.substring(start, end));
    }
    return types;
  }

  private static boolean isInTypeName(char c) {
    return c == '/' || c == '$' || Character.isLetterOrDigit(c);
  }
}
