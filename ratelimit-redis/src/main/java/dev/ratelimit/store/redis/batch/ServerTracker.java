package dev.ratelimit.store.redis.batch;

import dev.ratelimit.store.redis.connection.Connection;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a shard's server may have restarted or been replaced. Its {@code run_id} tells for
 * certain. Without one, as behind a proxy, any new connection or failed call may mean that.
 */
final class ServerTracker {
  private static final AtomicLong IDS = new AtomicLong();

  private @Nullable Connection connection;
  private Optional<String> runId = Optional.empty();
  private volatile long serverId;

  long serverId() {
    return serverId;
  }

  synchronized void answeredOn(Connection answering) {
    if (!answering.equals(connection)) {
      if (runId.isEmpty() || !runId.equals(answering.runId())) {
        serverId = IDS.incrementAndGet();
      }
      connection = answering;
      runId = answering.runId();
    }
  }

  synchronized void failed() {
    if (runId.isEmpty()) {
      serverId = IDS.incrementAndGet();
    }
  }
}
