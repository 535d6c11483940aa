package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.Contexts;
import dev.ratelimit.threads.ResultKind;
import io.reactivex.rxjava3.core.Single;
import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import kotlinx.coroutines.flow.Flow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.ParallelFlux;

/**
 * Results whose end cannot be seen. The module {@code integration-tests/callers} runs the others.
 */
class ReturnTypesTest {

  static class OtherPublisher {
    @RateLimited("1 concurrent")
    ParallelFlux<String> work() {
      return Flux.just("done").parallel();
    }
  }

  static class KotlinFlow {
    @RateLimited("1 concurrent")
    Flow<String> work() {
      return (collector, continuation) -> "done";
    }
  }

  static class OwnFuture extends CompletableFuture<String> {}

  @RateLimited("1 concurrent")
  static class Supported {
    Single<String> single() {
      return Single.just("done");
    }

    OwnFuture subclass() {
      return new OwnFuture();
    }

    Future<String> future() {
      return new OwnFuture();
    }

    Object anything() {
      return "done";
    }
  }

  @RestController
  static class Api {
    @GetMapping("/")
    @RateLimited("1 concurrent")
    ParallelFlux<String> work() {
      return Flux.just("done").parallel();
    }
  }

  @Test
  void aPublisherThatTheLimiterCannotBuildStopsStartUp() {
    assertThat(Contexts.startUpError(Contexts.with().withBean(OtherPublisher.class)))
        .contains("OtherPublisher.work", "Declare the result as org.reactivestreams.Publisher");
  }

  @Test
  void aFlowWithoutItsReactorLibraryStopsStartUp() {
    assertThat(Contexts.startUpError(Contexts.with().withBean(KotlinFlow.class)))
        .contains("KotlinFlow.work", "kotlinx-coroutines-reactor");
  }

  @ParameterizedTest
  @ValueSource(classes = {Supported.class, Api.class})
  void supportedResultsAndAnyResultOfAHandlerMethodStart(Class<?> bean) {
    Contexts.with().withBean(bean).run(context -> assertThat(context).hasNotFailed());
  }

  @ParameterizedTest
  @ValueSource(strings = {"reactor-core", "reactor-core|reactive-streams"})
  void plainMethodsAndFuturesNeedNoReactiveLibrary(String absent) throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(entry);
      if (!file.getName().matches("(" + absent + ").*")) {
        classPath.add(file.toURI().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Method kindOf = loader.loadClass(ResultKind.class.getName()).getMethod("of", Method.class);

      assertThat(loader.getResource("reactor/core/publisher/Mono.class")).isNull();
      assertThat(kindOf.invoke(null, Supported.class.getDeclaredMethod("subclass")))
          .hasToString("FUTURE");
      assertThat(kindOf.invoke(null, Supported.class.getDeclaredMethod("anything")))
          .hasToString("PLAIN");
    }
  }
}
