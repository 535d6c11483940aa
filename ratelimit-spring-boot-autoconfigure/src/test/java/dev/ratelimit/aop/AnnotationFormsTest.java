package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Contexts;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.annotation.AliasFor;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The annotation on any bean, outside of a request. */
class AnnotationFormsTest {

  private final ApplicationContextRunner runner =
      Contexts.with(
          "ratelimit.policies.shared.limits=3/day",
          "ratelimit.policies.shared.tiers.pro=5/day",
          "app.limit=4/day");

  @Retention(RetentionPolicy.RUNTIME)
  @RateLimited
  @interface Throttled {
    @AliasFor(annotation = RateLimited.class)
    String value() default "1/day";
  }

  interface Search<T> {
    @RateLimited(value = "2/day", key = "#query")
    void find(T query);
  }

  static class TextSearch implements Search<String> {
    @Override
    public void find(String query) {}
  }

  @RateLimited("1/day")
  interface Limited {
    void declared();
  }

  static class PartlyLimited implements Limited {
    @Override
    public void declared() {}

    void other() {}
  }

  @RateLimited("2/day")
  static class Whole {
    void first() {}

    void second() {}

    @RateLimited("3/day")
    void own() {}
  }

  static class Forms {
    private final AtomicInteger bodiesRun = new AtomicInteger();

    @RateLimited("2/day")
    void inline() {}

    @RateLimited("2/day")
    void inline(int overload) {}

    @RateLimited(policy = "shared")
    void named() {}

    @RateLimited(policy = "shared")
    void namedToo() {}

    @RateLimited(policy = "shared", key = "#caller")
    void forCaller(Caller caller) {}

    @RateLimited("${app.limit}")
    void fromProperty() {}

    @Throttled("5/day")
    void composed() {}

    @RateLimited(value = "1/day", key = "#p0.toLowerCase()")
    @RateLimited("2/day")
    void repeated(String email) {}

    @RateLimited(value = "5/day", key = "#key", costExpression = "#cost")
    void computed(Object key, Number cost) {}

    @RateLimited("1/day")
    Mono<String> mono() {
      return Mono.just(run());
    }

    @RateLimited("1/day")
    Flux<String> flux() {
      return Flux.just(run());
    }

    @RateLimited("1/day")
    CompletableFuture<String> future() {
      return CompletableFuture.completedFuture(run());
    }

    int bodiesRun() {
      return bodiesRun.get();
    }

    private String run() {
      bodiesRun.incrementAndGet();
      return Thread.currentThread().getName();
    }
  }

  @Test
  void inlineLimitsCountApartAndANamedPolicyTogether() {
    withForms(
        forms -> {
          assertThat(passing(forms::inline)).isEqualTo(2);
          assertThat(passing(() -> forms.inline(1))).isEqualTo(2);
          forms.named();
          assertThat(passing(forms::namedToo)).isEqualTo(2);
        });
  }

  @Test
  void placeholdersComposedAnnotationsAndCallersWork() {
    withForms(
        forms -> {
          assertThat(passing(forms::fromProperty)).isEqualTo(4);
          assertThat(passing(forms::composed)).isEqualTo(5);
          assertThat(passing(() -> forms.forCaller(new Caller("acme", "pro")))).isEqualTo(5);
          assertThat(passing(() -> forms.forCaller(new Caller("solo", null)))).isEqualTo(3);
        });
  }

  @Test
  void repeatedAnnotationsAreChargedAllOrNone() {
    withForms(
        forms ->
            assertThat(
                    Stream.of("a", "A", "b", "c")
                        .map(email -> passing(() -> forms.repeated(email))))
                .containsExactly(1, 0, 1, 0));
  }

  @Test
  void computedKeysAndCostsCannotSlipThrough() {
    withForms(
        forms -> {
          assertThat(passing(() -> forms.computed(null, 1.5))).isEqualTo(2);
          assertThat(passing(() -> forms.computed(new int[] {1}, 1))).isEqualTo(5);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> forms.computed("a", -1))
              .withMessageContaining("#cost");
          assertThatThrownBy(() -> forms.computed(new Object(), 1))
              .hasMessageContaining("no toString()");
        });
  }

  @Test
  void aClassAnnotationStandsOnEachMethodWithoutItsOwn() {
    runner
        .withBean(Whole.class)
        .run(
            context -> {
              Whole whole = context.getBean(Whole.class);
              assertThat(
                      Stream.<Runnable>of(
                              whole::first,
                              whole::second,
                              whole::own,
                              () -> assertThat(whole.toString()).isNotEmpty())
                          .map(AnnotationFormsTest::passing))
                  .containsExactly(2, 2, 3, 10);
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.aop.auto=true",
        "spring.aop.auto=false",
        "spring.aop.proxy-target-class=false"
      })
  @SuppressWarnings("unchecked")
  void anInterfacesAnnotationWorksWithEveryKindOfProxy(String proxying) {
    runner
        .withPropertyValues(proxying)
        .withBean(TextSearch.class)
        .run(
            context -> {
              Search<String> search = context.getBean(Search.class);
              assertThat(Stream.of("a", "b").map(query -> passing(() -> search.find(query))))
                  .containsExactly(2, 2);
            });
  }

  @Test
  @SuppressWarnings("unchecked")
  void anInterfaceThatOnlyAProxyImplementsIsLimited() {
    runner
        .withBean(
            Search.class,
            () -> ProxyFactory.getProxy(Search.class, (MethodInterceptor) call -> null))
        .run(
            context ->
                assertThat(passing(() -> context.getBean(Search.class).find("a"))).isEqualTo(2));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAsynchronousMethodFailsInItsResultWithoutRunning(boolean onEventLoop) {
    withForms(
        forms -> {
          List<Supplier<Mono<String>>> calls =
              List.of(
                  forms::mono, () -> forms.flux().next(), () -> Mono.fromFuture(forms.future()));
          for (Supplier<Mono<String>> call : calls) {
            Mono<String> result =
                Mono.defer(call)
                    .subscribeOn(onEventLoop ? Schedulers.parallel() : Schedulers.immediate());
            assertThat(result.block()).doesNotStartWith("ratelimit-");
            assertThatThrownBy(result::block).isInstanceOf(RateLimitExceededException.class);
          }
          assertThat(forms.future()).isCompletedExceptionally();
          assertThat(forms.bodiesRun()).isEqualTo(3);
        });
  }

  @Test
  void aPublisherIsChargedForEachSubscription() {
    withForms(
        forms -> {
          assertThat(Mono.just("cached").switchIfEmpty(forms.mono()).block()).isEqualTo("cached");
          assertThatThrownBy(forms.mono().repeat(1)::blockLast)
              .isInstanceOf(RateLimitExceededException.class);
          assertThat(forms.bodiesRun()).isEqualTo(1);
        });
  }

  @Test
  void anInterfacesAnnotationCoversOnlyItsOwnMethods() {
    runner
        .withBean(PartlyLimited.class)
        .run(
            context -> {
              PartlyLimited bean = context.getBean(PartlyLimited.class);
              assertThat(List.of(passing(bean::declared), passing(bean::other)))
                  .containsExactly(1, 10);
            });
  }

  @Test
  void switchedOffNothingIsLimited() {
    runner
        .withPropertyValues("ratelimit.enabled=false", "ratelimit.tiers.free=nonsense")
        .withBean(Forms.class)
        .run(
            context -> {
              assertThat(passing(context.getBean(Forms.class)::inline)).isEqualTo(10);
              assertThat(context.getBean(RateLimiter.class).tryAcquire("shared", "a", 99).allowed())
                  .isTrue();
            });
  }

  private void withForms(Consumer<Forms> test) {
    runner.withBean(Forms.class).run(context -> test.accept(context.getBean(Forms.class)));
  }

  private static int passing(Runnable call) {
    int passed = 0;
    for (int i = 0; i < 10; i++) {
      try {
        call.run();
        passed++;
      } catch (RateLimitExceededException refused) {
        assertThat(refused.decision().retryAfter()).isPositive();
      }
    }
    return passed;
  }
}
