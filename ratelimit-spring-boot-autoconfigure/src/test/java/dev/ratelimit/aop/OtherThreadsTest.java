package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The caller follows a request to other threads, with no set-up. */
@Stack.Both
class OtherThreadsTest {

  private static final ThreadLocal<String> DECORATED = new ThreadLocal<>();
  private static App app;

  @RateLimited("2/hour")
  static class Service {
    String plain() {
      return "done";
    }

    Mono<String> mono() {
      return Mono.just("done");
    }

    String lost() {
      return "done";
    }

    @RateLimited(policy = "teams")
    String byTeam() {
      return "done";
    }
  }

  static class OwnDecorator implements TaskDecorator {
    @Override
    public Runnable decorate(Runnable task) {
      return () -> {
        DECORATED.set("decorated");
        task.run();
      };
    }
  }

  @RestController
  record Api(Service service, AsyncTaskExecutor executor, Late late) {

    @GetMapping("/executor")
    CompletableFuture<String> onExecutor() {
      return executor.submitCompletable(service::plain);
    }

    @GetMapping("/scheduler")
    Mono<String> onScheduler() {
      return later().map(tick -> service.plain());
    }

    @GetMapping("/mono")
    Mono<String> mono() {
      return later().flatMap(tick -> service.mono());
    }

    @GetMapping("/teams/{id}")
    Mono<String> byTeam() {
      return later().map(tick -> service.byTeam());
    }

    @GetMapping("/decorated")
    CompletableFuture<String> decorated() {
      return executor.submitCompletable(DECORATED::get);
    }

    @GetMapping("/lost")
    CompletableFuture<String> lost() {
      return CompletableFuture.supplyAsync(service::lost);
    }

    @GetMapping("/late")
    String afterTheResponse() {
      late.result =
          executor.submitCompletable(
              () -> {
                late.answered.acquire();
                return service.plain();
              });
      return "queued";
    }

    private static Mono<Long> later() {
      return Mono.delay(Duration.ofMillis(1)).publishOn(Schedulers.boundedElastic());
    }
  }

  static class Late {
    final Semaphore answered = new Semaphore(0);
    volatile CompletableFuture<String> result;
  }

  @BeforeAll
  static void start() {
    app =
        App.onRedis(
            "ratelimit.policies.teams: { limits: 2/hour, key: ['path:id', 'param:team', 'header:X-Team'] }",
            Service.class,
            OwnDecorator.class,
            Api.class,
            Late.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/executor", "/scheduler", "/mono"})
  void eachUserHasAnAllowanceAndSeesIt(String path) {
    for (String user : List.of("alice" + path, "bob" + path)) {
      assertThat(app.send(path, App.basic(user, "secret")).remaining()).isEqualTo(1);
      assertThat(app.statuses(2, path, App.basic(user, "secret"))).containsExactly(200, 429);
    }
  }

  @Test
  void eachPartOfTheKeyFollows() {
    assertThat(app.statuses(3, "/teams/1?team=a", "X-Team", "a")).containsExactly(200, 200, 429);
    assertThat(app.send("/teams/2?team=a", "X-Team", "a").status()).isEqualTo(200);
    assertThat(app.send("/teams/1?team=b", "X-Team", "a").status()).isEqualTo(200);
    assertThat(app.send("/teams/1?team=a", "X-Team", "b").status()).isEqualTo(200);
  }

  @Test
  void workThatOutlivesItsRequestIsChargedToThatCaller() {
    Late late = app.bean(Late.class);
    app.send("/late", App.basic("carol", "secret"));
    app.send("/executor", App.basic("dave", "secret"));
    late.answered.release();
    late.result.join();

    assertThat(app.send("/executor", App.basic("carol", "secret")).remaining()).isZero();
    assertThat(app.send("/executor", App.basic("dave", "secret")).status()).isEqualTo(200);
  }

  @Test
  void theApplicationsOwnTaskDecoratorStillRuns() {
    assertThat(app.send("/decorated").body()).isEqualTo("decorated");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aCallOnAThreadThatSpringDoesNotManageIsWarnedOfOnce(CapturedOutput log) {
    app.statuses(2, "/lost");

    assertThat(log.getAll()).containsOnlyOnce("Service.lost was called outside of a request");
  }
}
