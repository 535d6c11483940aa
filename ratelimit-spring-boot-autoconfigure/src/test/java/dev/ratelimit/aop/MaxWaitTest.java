package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.Contexts;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class MaxWaitTest {

  static class Jobs {
    @RateLimited(value = "1/100ms", maxWait = "${job.wait:30s}")
    String blocking() {
      return "done";
    }

    @RateLimited(value = "1/100ms", maxWait = "30s")
    Mono<String> reactive() {
      return Mono.just("done");
    }

    @RateLimited(value = "1/hour", maxWait = "30s")
    void rare() {}
  }

  @Test
  void aCallWaitsForItsTurnUnlessThatIsTooFarOff() {
    Contexts.with()
        .withBean(Jobs.class)
        .run(
            context -> {
              Jobs jobs = context.getBean(Jobs.class);

              assertThat(Stream.generate(jobs::blocking).limit(3)).containsOnly("done");
              assertThat(
                      jobs.reactive()
                          .repeat(2)
                          .subscribeOn(Schedulers.parallel())
                          .collectList()
                          .block())
                  .hasSize(3);
              jobs.rare();
              assertThatThrownBy(jobs::rare).isInstanceOf(RateLimitExceededException.class);
            });
  }

  @Test
  void aWaitThatIsNoTimeStopsStartUp() {
    assertThat(
            Contexts.startUpError(
                Contexts.with().withPropertyValues("job.wait=soon").withBean(Jobs.class)))
        .contains("Jobs.blocking, maxWait", "such as 500ms");
  }
}
