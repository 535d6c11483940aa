package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimited;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import dev.ratelimit.autoconfigure.sideeffects.RedisHealth;
import dev.ratelimit.threads.TaskExecutors;
import dev.ratelimit.web.graphql.BlockingResolvers;
import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ClassUtils;

/** Tells a native image of the resources, reflection and proxies that the limiter itself uses. */
final class RateLimitHints implements RuntimeHintsRegistrar {

  private static final String FACTORIES = "org.springframework.data.redis.connection.";

  private static final String SECURITY = "org.springframework.security.web.";

  private static final List<String> SECURITY_FILTERS =
      List.of(
          "authentication.AbstractAuthenticationProcessingFilter",
              "authentication.AuthenticationFilter",
          "authentication.logout.LogoutFilter",
              "authentication.ui.DefaultLogoutPageGeneratingFilter",
          "authentication.www.BasicAuthenticationFilter", "server.WebFilterChainProxy",
          "server.authentication.AuthenticationWebFilter",
              "server.authentication.logout.LogoutWebFilter",
          "server.ui.LoginPageGeneratingWebFilter", "server.ui.LogoutPageGeneratingWebFilter");

  private static final List<String> STUBBED_REQUESTS =
      List.of(
          "jakarta.servlet.http.HttpServletRequest",
          "org.springframework.http.server.reactive.ServerHttpRequest",
          "org.springframework.web.server.ServerWebExchange");

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    hints.resources().registerPattern("dev/ratelimit/store/redis/*.lua");
    hints.resources().registerResourceBundle("inet.ipaddr.IPAddressResources");
    hints.proxies().registerJdkProxy(RateLimited.class);
    hints.reflection().registerType(RateLimited.class, MemberCategory.INVOKE_PUBLIC_METHODS);
    settings(hints);
    fields(hints, FACTORIES + "lettuce.LettuceConnectionFactory", "configuration");
    fields(hints, FACTORIES + "jedis.JedisConnectionFactory", "configuration", "clientConfig");
    fields(hints, "org.apache.catalina.core.StandardPipeline", "first");
    fields(hints, ThreadPoolTaskExecutor.class.getName(), TaskExecutors.DECORATOR_FIELD);
    fields(hints, SimpleAsyncTaskExecutor.class.getName(), TaskExecutors.DECORATOR_FIELD);
    fields(
        hints,
        "org.springframework.graphql.data.method.annotation.support.AnnotatedControllerDetectionSupport",
        BlockingResolvers.PREDICATE_FIELD);
    fields(
        hints,
        "org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter",
        "scheduler");
    RedisHealth.REGISTRIES.forEach(
        (registry, composite) -> {
          methods(hints, loader, registry);
          methods(hints, loader, composite);
        });
    outbound(hints, loader);
    boot3(hints, loader);
    if (ClassUtils.isPresent(SECURITY + "SecurityFilterChain", loader)) {
      security(hints, loader);
    }
  }

  private static void settings(RuntimeHints hints) {
    BindableRuntimeHintsRegistrar.forTypes(RateLimitProperties.class).registerHints(hints);
    // The error for a misspelt setting lists a record's components.
    for (Class<?> type : RateLimitProperties.class.getNestMembers()) {
      hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
    }
  }

  private static void outbound(RuntimeHints hints, @Nullable ClassLoader loader) {
    String rest = "org.springframework.web.client.";
    fields(hints, rest + "DefaultRestClientBuilder", "requestFactory", "interceptors");
    fields(hints, rest + "DefaultRestClient", "clientRequestFactory");
    fields(
        hints, "org.springframework.http.client.InterceptingClientHttpRequest", "requestFactory");
    for (String client :
        List.of(
            rest + "RestClient", "org.springframework.web.reactive.function.client.WebClient")) {
      for (String type : List.of(client, client + "$Builder")) {
        if (ClassUtils.isPresent(type, loader)) {
          methods(hints, loader, type);
          hints
              .proxies()
              .registerJdkProxy(
                  AopProxyUtils.completeJdkProxyInterfaces(
                      ClassUtils.resolveClassName(type, loader)));
        }
      }
    }
  }

  private static void boot3(RuntimeHints hints, @Nullable ClassLoader loader) {
    methods(hints, loader, Boot3Configuration.HEALTH);
    methods(hints, loader, Boot3Configuration.HEALTH_BUILDER);
    for (String type :
        List.of(
            Boot3Configuration.TOMCAT_CONNECTOR,
            Boot3Configuration.TOMCAT_CONTEXT,
            Boot3Configuration.JETTY_SERVER,
            Boot3Configuration.REST_CLIENT,
            Boot3Configuration.REST_TEMPLATE,
            Boot3Configuration.WEB_CLIENT,
            Boot3Configuration.HEALTH_INDICATOR)) {
      proxy(hints, loader, type);
    }
  }

  /**
   * Registers the fields and the stub requests through which Spring Security's filters are read.
   */
  private static void security(RuntimeHints hints, @Nullable ClassLoader loader) {
    for (String filter : SECURITY_FILTERS) {
      try {
        for (Field field : ClassUtils.forName(SECURITY + filter, loader).getDeclaredFields()) {
          hints.reflection().registerField(field);
        }
      } catch (ClassNotFoundException | LinkageError e) {
        // The filter belongs to the web stack that the application does not have.
      }
    }
    STUBBED_REQUESTS.forEach(type -> proxy(hints, loader, type));
  }

  private static void proxy(RuntimeHints hints, @Nullable ClassLoader loader, String type) {
    if (ClassUtils.isPresent(type, loader)) {
      methods(hints, loader, type);
      hints.proxies().registerJdkProxy(TypeReference.of(type));
    }
  }

  private static void methods(RuntimeHints hints, @Nullable ClassLoader loader, String type) {
    hints.reflection().registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS);
  }

  private static void fields(RuntimeHints hints, String type, String... names) {
    TypeReference owner = TypeReference.of(type);
    for (String name : names) {
      hints.reflection().registerType(owner, hint -> hint.onReachableType(owner).withField(name));
    }
  }
}
