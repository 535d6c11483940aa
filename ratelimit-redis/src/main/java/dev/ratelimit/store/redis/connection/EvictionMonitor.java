package dev.ratelimit.store.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.support.Scheduler;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps track of whether a connected server drops keys when it is full, and warns if one does. */
final class EvictionMonitor {

  private static final long INTERVAL_MICROS = 15_000_000;

  private static final Logger log = LoggerFactory.getLogger(EvictionMonitor.class);
  private static final Pattern POLICY =
      Pattern.compile("maxmemory_policy:((?:volatile|allkeys)-[a-z]+)");
  private static final Pattern NO_LIMIT = Pattern.compile("^maxmemory:0$", Pattern.MULTILINE);

  private final Scheduler scheduler;

  /** The connections whose servers evict keys. A closed connection is removed at its next poll. */
  private final Map<Connection, String> evicting = new ConcurrentHashMap<>();

  EvictionMonitor(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Returns the policy of a server that evicts, or null if none is known to. */
  @Nullable String policy() {
    return evicting.values().stream().sorted().findFirst().orElse(null);
  }

  /**
   * Polls the server while the connection is open. A server that refuses the first request is not
   * asked again.
   */
  Connection watch(Connection connection) {
    ask(connection, false);
    return connection;
  }

  void close() {
    scheduler.close();
  }

  private void ask(Connection connection, boolean hasAnswered) {
    if (!connection.isOpen()) {
      evicting.remove(connection);
      return;
    }
    var unused =
        connection
            .send(Connection.Command.INFO, "memory".getBytes(UTF_8))
            .thenAccept(reply -> read(connection, new String((byte[]) reply.get(0), UTF_8)))
            .whenComplete(
                (read, failure) -> {
                  if (failure == null || hasAnswered) {
                    scheduler.schedule(() -> ask(connection, true), INTERVAL_MICROS);
                  }
                });
  }

  private synchronized void read(Connection connection, String info) {
    Matcher policy = POLICY.matcher(info);
    if (!policy.find() || NO_LIMIT.matcher(info).find()) {
      evicting.remove(connection);
      return;
    }
    if (!evicting.containsValue(policy.group(1))) {
      log.warn(
          "Redis's maxmemory-policy is {}. When Redis is full it evicts counts, which resets those callers' limits. Use noeviction, or a separate Redis for rate limits.",
          policy.group(1));
    }
    evicting.put(connection, policy.group(1));
  }
}
