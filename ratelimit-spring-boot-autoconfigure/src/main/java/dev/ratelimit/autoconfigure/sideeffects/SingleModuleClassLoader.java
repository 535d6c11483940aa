package dev.ratelimit.autoconfigure.sideeffects;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;

/**
 * Keeps Spring Data out of strict repository mode in an application that has one module of its own.
 *
 * <p>Spring Data has no setting for that mode. It counts the modules that the context's class
 * loader lists, and in strict mode it drops each repository whose entity names no store. This
 * loader leaves the starter's modules off that list. It defines no class, and the context has it
 * only while the configuration classes are read.
 */
final class SingleModuleClassLoader extends ClassLoader {

  /**
   * A bean of this name records that the starter's modules could not be hidden from Spring Data.
   */
  static final String STRICT_MODE = Beans.PREFIX + "strictRepositoryMode";

  private final RedisRepositories repositories;
  private final BeanDefinitionRegistry registry;

  SingleModuleClassLoader(
      ClassLoader parent, RedisRepositories repositories, BeanDefinitionRegistry registry) {
    super(parent);
    this.repositories = repositories;
    this.registry = registry;
  }

  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    List<URL> files = Collections.list(getParent().getResources(name));
    if (name.equals(SpringDataModules.FACTORIES)) {
      // A shaded jar has one merged file, which cannot be left out.
      boolean hidden =
          repositories.leaveAllToOtherModule()
              && files.removeIf(SpringDataModules::declaresOnlyOurs);
      if (!hidden && !registry.containsBeanDefinition(STRICT_MODE)) {
        registry.registerBeanDefinition(STRICT_MODE, new RootBeanDefinition(Object.class));
      }
    }
    return Collections.enumeration(files);
  }

  @Override
  public @Nullable URL getResource(String name) {
    return getParent().getResource(name);
  }

  @Override
  public @Nullable InputStream getResourceAsStream(String name) {
    return getParent().getResourceAsStream(name);
  }
}
