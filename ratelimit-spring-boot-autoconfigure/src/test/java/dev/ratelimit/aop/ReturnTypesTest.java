package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.Contexts;
import io.reactivex.rxjava3.core.Single;
import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.ParallelFlux;

/** Which asynchronous results an annotated method may have. */
class ReturnTypesTest {

  static class RxJava {
    @RateLimited("1 concurrent")
    Single<String> work() {
      return Single.just("done");
    }
  }

  static class JdkFlow {
    @RateLimited("1 concurrent")
    Flow.Publisher<String> work() {
      return subscriber -> {};
    }
  }

  @RateLimited("1 concurrent")
  static class OtherPublisher {
    ParallelFlux<String> work() {
      return Flux.just("done").parallel();
    }
  }

  static class OwnFuture extends CompletableFuture<String> {}

  @RateLimited("1 concurrent")
  static class Supported {
    Publisher<String> publisher() {
      return Mono.empty();
    }

    CompletionStage<String> stage() {
      return new OwnFuture();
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
    Single<String> work() {
      return Single.just("done");
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {RxJava.class, JdkFlow.class, OtherPublisher.class})
  void aResultWhoseEndCannotBeSeenStopsStartUp(Class<?> bean) throws Exception {
    assertThat(Contexts.startUpError(Contexts.with().withBean(bean)))
        .contains(
            bean.getName() + ".work",
            bean.getDeclaredMethod("work").getReturnType().getName(),
            "Return a Mono, a Flux or a CompletableFuture");
  }

  @ParameterizedTest
  @ValueSource(classes = {Supported.class, Api.class})
  void supportedResultsAndAnyResultOfAHandlerMethodStart(Class<?> bean) {
    Contexts.with().withBean(bean).run(context -> assertThat(context).hasNotFailed());
  }

  @ParameterizedTest
  @CsvSource({"reactor-core", "reactor-core|reactive-streams"})
  void theCheckNeedsNoReactiveLibrary(String absent) throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(entry);
      if (!file.getName().matches("(" + absent + ").*")) {
        classPath.add(file.toURI().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> check = loader.loadClass("dev.ratelimit.aop.ReturnTypes");

      assertThat(loader.getResource("reactor/core/publisher/Mono.class")).isNull();
      assertThat(isSupported(check, JdkFlow.class.getDeclaredMethod("work"))).isFalse();
      assertThat(isSupported(check, Supported.class.getDeclaredMethod("stage"))).isTrue();
      assertThat(isSupported(check, Supported.class.getDeclaredMethod("anything"))).isTrue();
    }
  }

  private static Boolean isSupported(Class<?> check, Method method) {
    return ReflectionTestUtils.invokeMethod(check, "isSupported", method);
  }
}
