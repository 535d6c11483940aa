package dev.ratelimit.autoconfigure.sideeffects;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.UrlResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.data.repository.core.support.RepositoryFactorySupport;
import org.springframework.util.StringUtils;

/** Reads the list of modules that Spring Data counts to decide on its strict repository mode. */
final class SpringDataModules {

  static final String FACTORIES = "META-INF/spring.factories";

  private static final String KEY = RepositoryFactorySupport.class.getName();

  private SpringDataModules() {}

  /** Returns the repository factories of the modules that the starter does not bring. */
  static List<String> others(@Nullable ClassLoader loader) {
    try {
      ClassLoader source = loader == null ? SpringDataModules.class.getClassLoader() : loader;
      return Collections.list(source.getResources(FACTORIES)).stream()
          .flatMap(file -> factories(read(file)))
          .filter(factory -> !isOurs(factory))
          .distinct()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list " + FACTORIES, e);
    }
  }

  /** Returns whether the file does nothing but declare a module that the starter brings. */
  static boolean declaresOnlyOurs(URL file) {
    Properties entries = read(file);
    return entries.keySet().equals(Set.of(KEY))
        && factories(entries).allMatch(SpringDataModules::isOurs);
  }

  private static boolean isOurs(String factory) {
    return factory.startsWith("org.springframework.data.redis.")
        || factory.startsWith("org.springframework.data.keyvalue.");
  }

  private static Stream<String> factories(Properties entries) {
    return Stream.of(StringUtils.tokenizeToStringArray(entries.getProperty(KEY, ""), ","));
  }

  private static Properties read(URL file) {
    try {
      return PropertiesLoaderUtils.loadProperties(new UrlResource(file));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file, e);
    }
  }
}
