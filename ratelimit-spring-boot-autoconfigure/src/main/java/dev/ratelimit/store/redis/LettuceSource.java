package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens Lettuce connections to the application's Redis, with the application's credentials and TLS
 * but through a client of its own. The application's options stay as they are, while ours turn off
 * reconnection, after which Lettuce would send unanswered calls again and charge them twice.
 */
final class LettuceSource implements ScriptConnection.Source {

  /** A handshake in a cold JVM can take far longer than a request may wait. */
  private static final Duration MIN_PATIENCE = Duration.ofSeconds(2);

  private final LettuceConnectionFactory factory;

  LettuceSource(LettuceConnectionFactory application, Duration timeout) {
    // The getters do not tell every topology apart, and some would answer with localhost.
    Object server = new DirectFieldAccessor(application).getPropertyValue("configuration");
    this.factory =
        new LettuceConnectionFactory(
            (RedisConfiguration)
                requireNonNullElse(server, application.getStandaloneConfiguration()),
            ownClient(
                application.getClientConfiguration(),
                timeout.compareTo(MIN_PATIENCE) > 0 ? timeout : MIN_PATIENCE));
    factory.setShareNativeConnection(false);
  }

  @Override
  public ScriptConnection connect() {
    factory.start();
    LettuceConnection connection = (LettuceConnection) factory.getConnection();
    return new AsyncConnection(connection, connection.getNativeConnection());
  }

  @Override
  public void close() {
    factory.destroy();
  }

  private static LettuceClientConfiguration ownClient(
      LettuceClientConfiguration theirs, Duration patience) {
    ClientOptions options = theirs.getClientOptions().orElseGet(ClientOptions::create);
    SocketOptions socket = options.getSocketOptions().mutate().connectTimeout(patience).build();
    LettuceClientConfigurationBuilder ours =
        LettuceClientConfiguration.builder()
            .commandTimeout(patience)
            .clientOptions(
                options
                    .mutate()
                    .autoReconnect(false)
                    .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                    .timeoutOptions(TimeoutOptions.enabled(patience))
                    .socketOptions(socket)
                    .build());
    theirs.getClientResources().ifPresent(ours::clientResources);
    theirs.getClientName().ifPresent(ours::clientName);
    theirs.getRedisCredentialsProviderFactory().ifPresent(ours::redisCredentialsProviderFactory);
    if (theirs.isUseSsl()) {
      var tls = ours.useSsl().verifyPeer(theirs.getVerifyMode());
      if (theirs.isStartTls()) {
        tls.startTls();
      }
    }
    return ours.build();
  }

  private record AsyncConnection(
      LettuceConnection connection, RedisClusterAsyncCommands<byte[], byte[]> commands)
      implements ScriptConnection {

    @Override
    public CompletableFuture<byte[]> evalSha(byte[][] call) {
      return commands
          .<byte[]>evalsha(Script.SHA1, ScriptOutputType.VALUE, keys(call), call[call.length - 1])
          .toCompletableFuture();
    }

    @Override
    public CompletableFuture<byte[]> eval(byte[][] call) {
      return commands
          .<byte[]>eval(Script.SOURCE, ScriptOutputType.VALUE, keys(call), call[call.length - 1])
          .toCompletableFuture();
    }

    @Override
    @SuppressWarnings("deprecation") // The only way from the commands to their connection.
    public boolean isOpen() {
      return ((RedisAsyncCommands<byte[], byte[]>) commands).getStatefulConnection().isOpen();
    }

    @Override
    public void close() {
      connection.close();
    }

    private static byte[][] keys(byte[][] call) {
      return Arrays.copyOf(call, call.length - 1);
    }
  }
}
