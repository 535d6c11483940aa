package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FaultyProxy;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Concurrency permits across nodes, in real time: a lease has to run out. */
@Tag("slow")
class DeadNodeTest {

  private static final String SETTINGS = "ratelimit.policies.slots.limits: 2 concurrent";

  @Test
  void aDeadNodesPermitComesBackWhileALivingOneIsKept() throws IOException {
    String prefix = RedisServer.freshPrefix();
    FaultyProxy cable = new FaultyProxy(RedisServer.shared());
    try (App living = App.onRedis(RedisServer.shared().port(), prefix, SETTINGS);
        App dying = App.onRedis(cable.port(), prefix, SETTINGS);
        Permit kept = living.limiter().acquire("slots", "acme");
        Permit lost = dying.limiter().acquire("slots", "acme")) {
      assertThat(List.of(kept.allowed(), lost.allowed())).containsOnly(true);
      // To Redis, this is the same as the process being killed.
      cable.close();
      assertThat(living.limiter().peek("slots", "acme").allowed()).isFalse();
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> living.limiter().peek("slots", "acme").allowed());
      // The kept one is the older, and would have run out first.
      assertThat(living.limiter().peek("slots", "acme").remaining()).isEqualTo(1);
    }
  }
}
