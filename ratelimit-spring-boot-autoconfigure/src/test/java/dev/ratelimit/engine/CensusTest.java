package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Nodes;
import dev.ratelimit.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class CensusTest {

  @Test
  void aBusyNodeCountsItselfOnce() {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 1, "ratelimit.policies.p.limits: 1/day")) {
      App app = nodes.get(0);
      Census census = new Census(app.bean(Engine.class).stores());

      List<Long> counts =
          Concurrently.run(
              5_000,
              16,
              i -> {
                app.limiter().tryAcquire("p", "caller-" + i);
                if (i % 100 == 0) {
                  synchronized (census) {
                    census.take();
                  }
                }
                return census.nodes();
              });

      assertThat(counts).containsOnly(1L);
    }
  }
}
