package dev.ratelimit.store.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class EvictionMonitorTest {

  private static final class NextTask implements Scheduler {
    Runnable task;

    @Override
    public long nanoTime() {
      return 0;
    }

    @Override
    public Timer schedule(Runnable next, long delayMicros) {
      task = next;
      return () -> {};
    }

    @Override
    public void close() {}
  }

  private static final class Server implements Connection {
    String info = "";
    boolean open = true;

    @Override
    public CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
      return CompletableFuture.completedFuture(List.of(info.getBytes(UTF_8)));
    }

    @Override
    public boolean isOpen() {
      return open;
    }

    @Override
    public void close() {
      open = false;
    }
  }

  private final NextTask time = new NextTask();
  private final EvictionMonitor monitor = new EvictionMonitor(time);
  private final Server server = new Server();

  @Test
  void itFollowsTheServersSettings() {
    monitor.watch(server);

    assertThat(policyAfter(0, "allkeys-lru")).as("without a limit").isNull();
    assertThat(policyAfter(1_000, "allkeys-lru")).isEqualTo("allkeys-lru");
    assertThat(policyAfter(1_000, "noeviction")).isNull();
    assertThat(policyAfter(1_000, "volatile-ttl")).isEqualTo("volatile-ttl");
    server.close();
    assertThat(policyAfter(1_000, "volatile-ttl")).as("of a server that is gone").isNull();
  }

  private String policyAfter(long maxmemory, String policy) {
    server.info =
        "# Memory\r\nmaxmemory:%d\r\nmaxmemory_policy:%s\r\n".formatted(maxmemory, policy);
    time.task.run();
    return monitor.policy();
  }
}
