package dev.ratelimit.store.redis.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.ratelimit.store.redis.connection.Connection;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerTrackerTest {
  private final ServerTracker tracker = new ServerTracker();

  @ParameterizedTest
  @CsvSource({"a, a, true", "a, b, false", "a, , false", ", , false"})
  void afterAFailureOnlyTheSameRunIdShowsTheSameServer(String before, String after, boolean same) {
    tracker.answeredOn(connectionTo(before));
    long first = tracker.serverId();

    tracker.failed();
    tracker.answeredOn(connectionTo(after));

    assertThat(tracker.serverId() == first).isEqualTo(same);
  }

  private static Connection connectionTo(String runId) {
    Connection connection = mock(Connection.class);
    when(connection.runId()).thenReturn(Optional.ofNullable(runId));
    return connection;
  }
}
