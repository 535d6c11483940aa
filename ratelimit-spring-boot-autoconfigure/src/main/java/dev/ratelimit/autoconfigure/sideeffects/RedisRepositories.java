package dev.ratelimit.autoconfigure.sideeffects;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.classreading.CachingMetadataReaderFactory;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.data.keyvalue.repository.KeyValueRepository;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.config.RepositoryBeanDefinitionRegistrarSupport;

/**
 * Tells whether the application has Redis repositories. Spring Data asks before the configuration
 * classes have registered their beans, so this goes by the code and by what the classes import.
 */
final class RedisRepositories {

  /**
   * The name under which {@link RedisRepositoriesFilter} finds it while the configuration is read.
   */
  static final String BEAN_NAME = Beans.PREFIX + "redisRepositories";

  private static final String TYPES =
      "data/(keyvalue/|redis/(repository/|core/(RedisHash|RedisKeyValue|RedisKeyExpiredEvent|convert/|mapping/)))";

  private final Beans beans;
  private final ApplicationCode code;
  private final ConfigurableApplicationContext context;

  RedisRepositories(Beans beans, ApplicationCode code, ConfigurableApplicationContext context) {
    this.beans = beans;
    this.code = code;
    this.context = context;
  }

  boolean areUsed() {
    return context
            .getEnvironment()
            .getProperty("spring.data.redis.repositories.enabled", "")
            .equalsIgnoreCase("true")
        || code.refersTo(TYPES)
        // The entity or the base interface may be in a library.
        || code.classesReferringTo("data/repository/").anyMatch(this::isRedisRepository);
  }

  /**
   * Returns the package of the one Spring Data module beside ours, or null if there are none or
   * several.
   */
  @Nullable String onlyOtherModule() {
    List<String> others = SpringDataModules.others(beans.factory().getBeanClassLoader());
    return others.size() == 1 ? others.get(0).replaceFirst("(?<=\\.)repository\\..*", "") : null;
  }

  /** Returns whether the application's repositories can all be left to its one other module. */
  boolean leaveAllToOtherModule() {
    String module = onlyOtherModule();
    return module != null
        && !areUsed()
        && importedRegistrars().allMatch(name -> name.startsWith(module));
  }

  private boolean isRedisRepository(String name) {
    Class<?> type = beans.load(name);
    return type != null
        && type.isInterface()
        && Repository.class.isAssignableFrom(type)
        && (KeyValueRepository.class.isAssignableFrom(type)
            || AnnotationUtils.findAnnotation(
                    ResolvableType.forClass(Repository.class, type).getGeneric(0).toClass(),
                    RedisHash.class)
                != null);
  }

  /**
   * Returns the registrars behind each {@code @Enable...Repositories} of the application and its
   * libraries.
   */
  private Stream<String> importedRegistrars() {
    MetadataReaderFactory readers = new CachingMetadataReaderFactory(context);
    Deque<String> toVisit = new ArrayDeque<>();
    beans.ofApplication().map(beans::origin).forEach(toVisit::add);
    ImportCandidates.load(AutoConfiguration.class, beans.factory().getBeanClassLoader())
        .getCandidates()
        .stream()
        .filter(Beans::isApplicationClass)
        .forEach(toVisit::add);
    Set<String> seen = new HashSet<>();
    List<String> registrars = new ArrayList<>();
    while (!toVisit.isEmpty()) {
      String name = toVisit.pop();
      AnnotationMetadata type = seen.add(name) ? metadata(readers, name) : null;
      if (type == null) {
        continue;
      }
      if (RepositoryBeanDefinitionRegistrarSupport.class
          .getName()
          .equals(type.getSuperClassName())) {
        registrars.add(name);
      }
      type.getAnnotations().stream(Import.class)
          .map(
              annotation ->
                  annotation.asAnnotationAttributes(MergedAnnotation.Adapt.CLASS_TO_STRING))
          .forEach(attributes -> toVisit.addAll(List.of(attributes.getStringArray("value"))));
      toVisit.addAll(List.of(type.getMemberClassNames()));
      Stream.ofNullable(type.getSuperClassName())
          .filter(Beans::isApplicationClass)
          .forEach(toVisit::add);
    }
    return registrars.stream();
  }

  private static @Nullable AnnotationMetadata metadata(MetadataReaderFactory readers, String name) {
    try {
      return readers.getMetadataReader(name).getAnnotationMetadata();
    } catch (IOException e) {
      // The class belongs to an optional dependency that is absent.
      return null;
    }
  }
}
