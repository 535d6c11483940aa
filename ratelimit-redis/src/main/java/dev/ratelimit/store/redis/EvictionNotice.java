package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns, once, of a Redis that drops keys when it is full. */
final class EvictionNotice {
  private static final Logger log = LoggerFactory.getLogger(EvictionNotice.class);
  private static final Pattern POLICY =
      Pattern.compile("maxmemory_policy:((?:volatile|allkeys)-[a-z]+)");

  private final AtomicBoolean warned = new AtomicBoolean();

  /** Asks a new connection's server, and says nothing if it will not tell. */
  Connection check(Connection connection) {
    if (!warned.get()) {
      var unused =
          connection
              .send(Connection.Command.INFO, "memory".getBytes(UTF_8))
              .thenAccept(reply -> read(new String((byte[]) reply.get(0), UTF_8)));
    }
    return connection;
  }

  private void read(String info) {
    Matcher policy = POLICY.matcher(info);
    if (policy.find() && !warned.getAndSet(true)) {
      log.warn(
          "Redis's maxmemory-policy is %s: at maxmemory it evicts counts, and those callers start afresh. Use noeviction, or give limits a Redis of their own."
              .formatted(policy.group(1)));
    }
  }
}
