package dev.ratelimit.outbound;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Adds our filter to every builder bean, and moves it behind the application's just before a client
 * is built. There it sees their headers, and each of their retries.
 */
public final class WebClientHook implements BeanPostProcessor {

  private final Supplier<LimitingFilter> filter;

  public WebClientHook(Supplier<LimitingFilter> filter) {
    this.filter = filter;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof WebClient.Builder builder)) {
      return bean;
    }
    if (oursIn(builder).isEmpty()) {
      builder.filter(filter.get());
    }
    // A mock keeps no filters.
    return !oursIn(builder).isEmpty()
        ? new BuilderProxy<>(
                WebClient.Builder.class, WebClient.class, last -> finish(last.clone()).build())
            .around(builder)
        : bean;
  }

  /** Does the same for a builder that is no bean, and that nothing will change any more. */
  public static WebClient.Builder finish(WebClient.Builder builder) {
    List<ExchangeFilterFunction> ours = oursIn(builder);
    return builder.filters(
        all -> {
          all.removeAll(ours);
          all.addAll(ours);
        });
  }

  private static List<ExchangeFilterFunction> oursIn(WebClient.Builder builder) {
    List<ExchangeFilterFunction> ours = new ArrayList<>();
    builder.filters(
        all -> all.stream().filter(LimitingFilter.class::isInstance).forEach(ours::add));
    return ours;
  }
}
