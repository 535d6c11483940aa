package dev.ratelimit.autoconfigure;

import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;

/**
 * Tells a native image of the fields and proxies through which Spring Security's filters are read.
 */
final class SecurityHints implements RuntimeHintsRegistrar {

  private static final String PACKAGE = "org.springframework.security.web.";

  private static final List<String> FILTERS =
      List.of(
          "authentication.AbstractAuthenticationProcessingFilter",
              "authentication.AuthenticationFilter",
          "authentication.logout.LogoutFilter",
              "authentication.ui.DefaultLogoutPageGeneratingFilter",
          "authentication.www.BasicAuthenticationFilter", "server.WebFilterChainProxy",
          "server.authentication.AuthenticationWebFilter",
              "server.authentication.logout.LogoutWebFilter",
          "server.ui.LoginPageGeneratingWebFilter", "server.ui.LogoutPageGeneratingWebFilter");

  private static final List<String> STUBBED =
      List.of(
          "jakarta.servlet.http.HttpServletRequest",
          "org.springframework.http.server.reactive.ServerHttpRequest",
          "org.springframework.web.server.ServerWebExchange");

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    for (String filter : FILTERS) {
      try {
        for (Field field : ClassUtils.forName(PACKAGE + filter, loader).getDeclaredFields()) {
          hints.reflection().registerField(field);
        }
      } catch (ClassNotFoundException | LinkageError ofTheOtherStack) {
        // The application cannot have this filter.
      }
    }
    for (String type : STUBBED) {
      if (ClassUtils.isPresent(type, loader)) {
        hints.proxies().registerJdkProxy(TypeReference.of(type));
        hints
            .reflection()
            .registerType(TypeReference.of(type), MemberCategory.INVOKE_PUBLIC_METHODS);
      }
    }
  }
}
