package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Transports;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BusyNodeTest {

  @Test
  void aRequestOutwaitsAnEventLoopThatIsHeldUpForLongerThanTheTimeout() {
    try (App app =
        App.onRedis(
            """
            spring.main.web-application-type: none
            ratelimit.redis.timeout: 500ms
            ratelimit.policies.strict: { limits: 5/day, on-store-failure: deny }
            """)) {
      assertThat(app.limiter().tryAcquire("strict", "acme").remaining()).isEqualTo(4);

      app.bean(ClientResources.class)
          .eventLoopGroupProvider()
          .allocate(Transports.eventLoopGroupClass())
          .forEach(loop -> loop.execute(() -> LockSupport.parkNanos(900_000_000)));

      assertThat(app.limiter().tryAcquire("strict", "acme").remaining()).isEqualTo(3);
    }
  }
}
