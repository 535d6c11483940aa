package dev.ratelimit.outbound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.client.OutboundRateLimitFilter;
import dev.ratelimit.client.OutboundRateLimitInterceptor;
import dev.ratelimit.testing.Contexts;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.boot.restclient.RestClientCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.webclient.WebClientCustomizer;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;

class ClientSettingsTest {

  @AutoClose private final Provider provider = new Provider();

  private final String[] client = {
    "ratelimit.clients.pay.urls=" + provider.url("/**"), "ratelimit.clients.pay.limits=1/day"
  };

  private final ApplicationContextRunner runner = Contexts.with(client);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          urls=                             | pay.urls. List the URLs
          urls=api.example.com/**           | pay.urls. Write a scheme
          urls=/v1/**                       | Write a scheme
          urls=https://me:s3cret@a.test/**  | 'https://a.test'
          urls=https://a.test/s3cret/{a     | 'https://a.test'. Its path
          urls=https://a.test/a@s3cret?b    | pay.urls. Write a scheme
          urls=https://a.test/a,s3cret      | pay.urls. Write a scheme
          urls=GET,POST https://a.test      | one method for each pattern
          urls=GET POST https://a.test      | one method for each pattern
          urls=https://a.test/a?key=s3cret  | with no user or query
          urls=https://a.test/{a            | Its path is not valid
          urls=FETCH https://a.test         | 'FETCH' is not an HTTP method
          urls=${MISSING}/**                | Set the variable
          url=https://me:s3cret@a.test      | Did you mean 'urls'?
          limits=                           | pay.limits. Give the provider's limit
          limits=fast                       | 'fast' is not a limit
          limits=10/s queue 5               | Leave out 'queue'
          key=ip                            | pay.key. Use global, or a request header's name
          key=s3cret                        | header:Authorization
          max-wait=-1s                      | Use a time from 0s to 1d
          max-wait=soon                     | Use a time such as
          max-pause=0s                      | Use a time from 1ms to 31d
          max-retries=-1                    | Use a number from 0 to 100
          """)
  void aWrongSettingStopsStartUpWithTheFixAndNoSecret(String setting, String message) {
    assertThat(Contexts.startUpError(runner.withPropertyValues("ratelimit.clients.pay." + setting)))
        .contains("ratelimit.clients.pay.", message)
        .doesNotContain("s3cret");
  }

  @Test
  void twoClientsWithOnePatternStopStartUp() {
    assertThat(
            Contexts.startUpError(
                runner.withPropertyValues(
                    "ratelimit.clients.ship.urls=" + provider.url(""),
                    "ratelimit.clients.ship.limits=1/s")))
        .contains("has the same URL pattern");
  }

  @Test
  void theApplicationsOwnInterceptorAndFilterAreInjectedByType() {
    ClientHttpRequestInterceptor interceptor = (request, body, next) -> next.execute(request, body);
    ExchangeFilterFunction filter = (request, next) -> next.exchange(request);
    runner
        .withBean(ClientHttpRequestInterceptor.class, () -> interceptor)
        .withBean(ExchangeFilterFunction.class, () -> filter)
        .run(
            context -> {
              assertThat(context.getBean(ClientHttpRequestInterceptor.class)).isSameAs(interceptor);
              assertThat(context.getBean(ExchangeFilterFunction.class)).isSameAs(filter);
            });
  }

  @Test
  @SuppressWarnings("removal")
  void theApplicationsOwnBuilderAndTemplateBeansAreLimited() {
    String url = provider.url("/");
    runner
        .withPropertyValues("ratelimit.clients.pay.limits=3/day")
        .withBean(RestClient.Builder.class, () -> RestClient.builder())
        .withBean(WebClient.Builder.class, () -> WebClient.builder())
        .withBean(RestTemplate.class, () -> new RestTemplate())
        .run(
            context -> {
              RestClient rest = context.getBean(RestClient.Builder.class).build();
              WebClient web = context.getBean(WebClient.Builder.class).build();
              List<Runnable> calls =
                  List.of(
                      () -> rest.get().uri(url).retrieve().toBodilessEntity(),
                      () -> web.get().uri(url).retrieve().toBodilessEntity().block(),
                      () -> context.getBean(RestTemplate.class).getForObject(url, String.class));
              calls.forEach(Runnable::run);
              for (Runnable call : calls) {
                assertThatThrownBy(call::run).isInstanceOf(OutboundRateLimitException.class);
              }
              // With an interceptor, it would hold uploads in memory.
              assertThat(AopProxyUtils.getSingletonTarget(rest))
                  .extracting("interceptors")
                  .isNull();
            });
  }

  @Test
  void withoutClientsNothingIsAdded() {
    Contexts.with("ratelimit.tiers.free=1/s")
        .run(
            context ->
                assertThat(context)
                    .doesNotHaveBean(OutboundRateLimitInterceptor.class)
                    .doesNotHaveBean(OutboundRateLimitFilter.class)
                    .doesNotHaveBean(RestClientHook.class)
                    .doesNotHaveBean(RestClientCustomizer.class)
                    .doesNotHaveBean(WebClientCustomizer.class));
  }

  @Test
  void whenLimitingIsOffTheBeansPassEveryCallOn() {
    runner
        .withPropertyValues("ratelimit.enabled=false")
        .run(
            context -> {
              call(context);
              call(context);
              assertThat(context).hasSingleBean(OutboundRateLimitFilter.class);
            });
  }

  @Test
  void aRefreshChangesTheLimitAndWhatWasUsedStaysUsed() {
    runner.run(
        context -> {
          call(context);
          refresh(context, "ratelimit.clients.pay.limits=2/day");
          call(context);
          assertThatThrownBy(() -> call(context)).isInstanceOf(OutboundRateLimitException.class);
        });
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aRefreshThatAddsTheFirstClientAsksForARestart(CapturedOutput output) {
    Contexts.with().run(context -> refresh(context, client));
    assertThat(output).contains("Invalid ratelimit.clients.", "Restart it");
  }

  private static void refresh(ConfigurableApplicationContext context, String... settings) {
    TestPropertyValues.of(settings).applyTo(context);
    context.publishEvent(new EnvironmentChangeEvent(Set.of("ratelimit")));
  }

  private void call(ApplicationContext context) {
    RestClient client =
        RestClient.builder()
            .requestInterceptor(context.getBean(OutboundRateLimitInterceptor.class))
            .build();
    assertThat(client.get().uri(provider.url("/")).retrieve().body(String.class)).isEqualTo("ok");
  }
}
