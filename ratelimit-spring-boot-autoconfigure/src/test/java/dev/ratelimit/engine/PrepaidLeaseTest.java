package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Nodes;
import dev.ratelimit.testing.RedisServer;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class PrepaidLeaseTest {

  @Test
  void aLongRequestDoesNotKeepLaterBlocksInMemory() {
    String settings = "ratelimit.policies.p: { limits: 100000/day, consistency: leased }";
    try (Nodes nodes = new Nodes(RedisServer.shared(), 1, settings)) {
      Lease.Block held = blockAfter(null, nodes.get(0));
      WeakReference<Lease.Block> later = new WeakReference<>(blockAfter(held, nodes.get(0)));
      nodes.advance(Duration.ofSeconds(1));

      await()
          .until(
              () -> {
                System.gc();
                return later.get() == null;
              });
      assertThat(held.squared).isTrue();
    }
  }

  /** Spends until another block than this one pays. */
  private static Lease.Block blockAfter(Lease.Block earlier, App app) {
    Charge charge = app.bean(Policies.class).named("p").charge(new Caller("acme", null), 1);
    while (true) {
      Ruling ruling = app.bean(Engine.class).charge(List.of(charge), Terms.HOLD);
      assertThat(ruling.allowed()).isTrue();
      Lease.Block block = ruling.answers().get(0).block();
      if (block != null && !block.equals(earlier)) {
        return block;
      }
      // Its round trip lets a purchase arrive while the last block still has permits.
      app.limiter().peek("p", "other");
    }
  }
}
