package dev.ratelimit.autoconfigure.sideeffects;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Runs this package's steps before and after Spring reads the configuration classes. It is no
 * auto-configuration, because test slices and applications with limiting off have the same class
 * path.
 */
final class SideEffectsInitializer
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    // AOT processing has already taken these steps, and its bean definitions are the result.
    if (!AotDetector.useGeneratedArtifacts()
        && context.getBeanFactory() instanceof DefaultListableBeanFactory factory) {
      context.addBeanFactoryPostProcessor(new Steps(context, factory));
    }
  }

  private static final class Steps implements BeanDefinitionRegistryPostProcessor {

    private final ConfigurableApplicationContext context;
    private final DefaultListableBeanFactory factory;
    private final Beans beans;
    private final ApplicationCode code;
    private @Nullable ClassLoader originalLoader;

    Steps(ConfigurableApplicationContext context, DefaultListableBeanFactory factory) {
      this.context = context;
      this.factory = factory;
      this.beans = new Beans(factory);
      this.code = new ApplicationCode(beans, context);
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
      RedisRepositories repositories = new RedisRepositories(beans, code, context);
      factory.registerSingleton(RedisRepositories.BEAN_NAME, repositories);
      ClassLoader loader = context.getClassLoader();
      if (loader != null && repositories.onlyOtherModule() != null) {
        originalLoader = loader;
        context.setClassLoader(new SingleModuleClassLoader(loader, repositories, factory));
      }
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory unused) {
      if (originalLoader != null) {
        context.setClassLoader(originalLoader);
      }
      factory.destroySingleton(RedisRepositories.BEAN_NAME);
      ApplicationSettings settings = new ApplicationSettings(context.getEnvironment());
      new CacheSelection(beans, settings).apply();
      new UnusedFeatures(beans, code, settings).remove();
      new GatewayFeatures(beans, code, settings).removeUnused();
      HealthContributorName.shorten(beans, settings);
    }
  }
}
