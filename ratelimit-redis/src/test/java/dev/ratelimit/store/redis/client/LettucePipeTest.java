package dev.ratelimit.store.redis.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.ratelimit.store.redis.connection.Connection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LettucePipeTest {

  @Test
  @SuppressWarnings("unchecked")
  void aCommandFromTheEventLoopDoesNotOvertakeAnEarlierOne() {
    List<String> written = new CopyOnWriteArrayList<>();
    StatefulRedisConnection<byte[], byte[]> connection = mock(StatefulRedisConnection.class);
    when(connection.dispatch(any(RedisCommand.class)))
        .then(
            call -> {
              RedisCommand<?, ?, ?> command = call.getArgument(0);
              written.add(command.getType().toString());
              return command;
            });
    EventExecutor loop = new DefaultEventExecutor();
    LettucePipe pipe = new LettucePipe(connection, loop);
    CompletableFuture<Void> firstSent = new CompletableFuture<>();

    loop.execute(
        () -> {
          firstSent.join();
          var unused = pipe.send(Connection.Command.EVAL);
        });
    var unused = pipe.send(Connection.Command.ASKING);
    firstSent.complete(null);

    await().untilAsserted(() -> assertThat(written).containsExactly("ASKING", "EVAL"));
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
  }
}
