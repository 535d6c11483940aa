package dev.ratelimit.web.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import dev.ratelimit.threads.Workers;
import dev.ratelimit.web.reactive.controller.ControllerAdapter;
import io.reactivex.rxjava3.core.Single;
import jakarta.validation.constraints.Min;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.propertyeditors.StringTrimmerEditor;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatus;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.ui.Model;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Controller methods that run off the event loop keep their request and WebFlux's features. */
@Stack.WebFluxOnly
class BlockingControllersTest {

  private static final String SETTINGS =
      """
      ratelimit:
        tiers.free: 99/day
        api-keys: { acme.key: acme-key, other.key: other-key }
        policies.single: { key: global, limits: 1 concurrent }
      """;
  private static final String[] ACME = {"X-API-Key", "acme-key"};
  private static final String[] OTHER = {"X-API-Key", "other-key"};

  /** An argument that arrives on a thread that knows nothing of the request. */
  record Late() {}

  static class LateResolver implements HandlerMethodArgumentResolver, WebFluxConfigurer {
    @Override
    public void configureArgumentResolvers(ArgumentResolverConfigurer configurer) {
      configurer.addCustomResolver(this);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
      return parameter.getParameterType() == Late.class;
    }

    @Override
    public Mono<Object> resolveArgument(
        MethodParameter parameter, BindingContext context, ServerWebExchange exchange) {
      return Mono.delay(Duration.ofMillis(1)).map(tick -> new Late());
    }
  }

  static class Mail {
    @RateLimited("1/day")
    String send() {
      return Thread.currentThread().getName();
    }
  }

  /** No proxy can extend it. */
  @RestController
  record Unannotated(Mail mail) {
    @GetMapping("/mail")
    String send(Late late) {
      return mail.send();
    }
  }

  @RestController
  static class Api {
    private final CompletableFuture<String> work = new CompletableFuture<>();

    @InitBinder
    void trim(WebDataBinder binder) {
      binder.registerCustomEditor(String.class, new StringTrimmerEditor(false));
    }

    @ModelAttribute("modelThread")
    String modelThread(@RequestParam(defaultValue = "false") boolean failInModel) {
      if (failInModel) {
        throw new UnsupportedOperationException();
      }
      return Thread.currentThread().getName();
    }

    @GetMapping("/thread")
    @RateLimited("1/day")
    String thread(Late late) {
      return Thread.currentThread().getName();
    }

    @GetMapping("/model")
    @RateLimited
    String model(Model model) {
      return String.valueOf(model.getAttribute("modelThread"));
    }

    @GetMapping("/bound")
    @ResponseStatus(HttpStatus.CREATED)
    @RateLimited
    String bound(@RequestParam String name, @RequestParam @Min(1) int count) {
      return name + count;
    }

    @GetMapping("/fail")
    @RateLimited
    String fail() {
      throw new UnsupportedOperationException();
    }

    @GetMapping("/single")
    @RateLimited(policy = "single")
    Single<String> single() {
      return Single.fromCompletionStage(work);
    }

    @ExceptionHandler
    String failed(UnsupportedOperationException failure, HandlerMethod method) {
      return "%s %s %s"
          .formatted(
              method.getBeanType().getSimpleName(),
              method.getMethod().getName(),
              method.hasMethodAnnotation(GetMapping.class));
    }

    CompletableFuture<String> work() {
      return work;
    }
  }

  @AutoClose private static final App app = App.start(SETTINGS, Api.class, LateResolver.class);

  @AutoClose
  private static final App withExecutor =
      App.start(
          SETTINGS,
          Api.class,
          Unannotated.class,
          Mail.class,
          LateResolver.class,
          App.BlockingControllers.class);

  @Test
  void aMethodKnowsItsCallerWhicheverThreadDeliversItsArguments() {
    assertChargedPerCaller(app, "/thread", "ratelimit-handlers-");
    assertChargedPerCaller(withExecutor, "/thread", "blocking-controller-");
  }

  @Test
  void soDoesAnUnannotatedMethodOnTheApplicationsExecutor() {
    assertChargedPerCaller(withExecutor, "/mail", "blocking-controller-");
  }

  @Test
  void theModelIsBuiltOnTheApplicationsExecutor() {
    assertThat(withExecutor.send("/model").body()).startsWith("blocking-controller-");
  }

  @Test
  void bindersValidationAndTheResponseStatusApply() {
    App.Reply reply = app.send("/bound?name=%20a%20&count=1");

    assertThat(reply.status()).isEqualTo(201);
    assertThat(reply.body()).isEqualTo("a1");
    assertThat(app.send("/bound?name=a&count=0").status()).isEqualTo(400);
    assertThat(app.send("/bound?name=a").status()).isEqualTo(400);
  }

  @Test
  void anExceptionHandlerIsToldWhichMethodFailed() {
    assertThat(app.send("/fail").body()).isEqualTo("Api fail true");
    assertThat(app.send("/model?failInModel=true").body()).isEqualTo("Api model true");
  }

  @Test
  void aResultOfAnotherReactiveLibraryHoldsItsPermitUntilTheResponseEnds() {
    CompletableFuture<App.Reply> first = CompletableFuture.supplyAsync(() -> app.send("/single"));
    CompletableFuture<String> work = app.bean(Api.class).work();
    await().until(() -> work.getNumberOfDependents() > 0);

    assertThat(app.send("/single").status()).isEqualTo(429);

    work.complete("done");
    assertThat(first.join().body()).isEqualTo("done");
    await().until(() -> app.limiter().peek("single", "anyone").allowed());
  }

  @Test
  void aFullQueueRefusesWith503() {
    Workers workers =
        (Workers) ReflectionTestUtils.getField(app.bean(ControllerAdapter.class), "workers");
    CompletableFuture<Void> release = new CompletableFuture<>();
    AtomicInteger running = new AtomicInteger();
    Runnable hang =
        () -> {
          running.incrementAndGet();
          release.join();
        };
    try {
      for (int i = 0; i < 200 + 50_000; i++) {
        workers.add(hang);
      }
      await().until(() -> running.get() == 200);

      App.Reply refused = app.send("/model");

      assertThat(refused.status()).isEqualTo(503);
      assertThat(refused.header("Retry-After")).isEqualTo("1");
    } finally {
      release.complete(null);
    }
    await().until(() -> app.send("/model").status() == 200);
  }

  private static void assertChargedPerCaller(App target, String path, String threads) {
    assertThat(target.send(path, ACME).body()).startsWith(threads);
    assertThat(target.send(path, ACME).status()).isEqualTo(429);
    assertThat(target.send(path, OTHER).status()).isEqualTo(200);
  }
}
