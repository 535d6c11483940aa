package dev.ratelimit.store.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.protocol.Command;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A connection that has asked its server for the {@code run_id}. */
record IdentifiedConnection(Connection connection, CompletableFuture<Optional<String>> askedRunId)
    implements Connection {
  private static final Pattern RUN_ID = Pattern.compile("run_id:(\\w+)");

  /** Sends {@code INFO} first, so the id is known before the reply to any later command. */
  static Connection of(Connection connection) {
    return new IdentifiedConnection(
        connection,
        connection
            .send(Command.INFO, "server".getBytes(UTF_8))
            .thenApply(
                reply ->
                    RUN_ID
                        .matcher(new String((byte[]) reply.get(0), UTF_8))
                        .results()
                        .findFirst()
                        .map(match -> match.group(1)))
            .exceptionally(refused -> Optional.empty()));
  }

  @Override
  public Optional<String> runId() {
    return askedRunId.getNow(Optional.empty());
  }

  @Override
  public CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
    return connection.send(command, arguments);
  }

  @Override
  public boolean isOpen() {
    return connection.isOpen();
  }

  @Override
  public void close() {
    connection.close();
  }
}
