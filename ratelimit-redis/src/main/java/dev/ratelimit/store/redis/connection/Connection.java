package dev.ratelimit.store.redis.connection;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A connection of the limiter's own, which sends each command at most once, in order. */
public interface Connection {
  /** The commands that the limiter sends directly. The scripts run others. */
  enum Command {
    EVALSHA,
    EVAL,
    ASKING,
    INFO,
    SENTINEL
  }

  /** Does not block. A reply that is one value comes as a list of one. */
  CompletableFuture<List<Object>> send(Command command, byte[]... arguments);

  boolean isOpen();

  /**
   * Returns the server's {@code run_id}, which changes at each restart, or empty if the server has
   * not reported it.
   */
  default Optional<String> runId() {
    return Optional.empty();
  }

  /** Does not block. */
  void close();
}
