package dev.ratelimit.store.redis.client;

import dev.ratelimit.store.redis.connection.Address;
import dev.ratelimit.store.redis.connection.Connection;
import dev.ratelimit.store.redis.connection.Dialer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Connects through a Lettuce client of its own, so that the application's options stay as they are.
 */
public final class LettuceDialer implements Dialer {
  private final Function<Address, RedisURI> servers;
  private final Function<Address, RedisURI> sentinels;
  private final ClientResources resources;
  private final Duration callTimeout;
  private final RedisClient client;
  private final LettuceLoops loops = new LettuceLoops();

  /** The two functions give the login and the TLS settings for an address. */
  public LettuceDialer(
      ClientOptions theirs,
      Optional<ClientResources> shared,
      Function<Address, RedisURI> servers,
      Function<Address, RedisURI> sentinels,
      Duration callTimeout) {
    this.servers = servers;
    this.sentinels = sentinels;
    this.callTimeout = callTimeout;
    this.resources = unobserved(shared);
    this.client = RedisClient.create(resources);
    client.addListener(loops);
    client.setOptions(
        theirs
            .mutate()
            // After reconnecting, Lettuce would send unanswered calls again.
            .autoReconnect(false)
            // Proxies do not know HELLO, and nothing here needs the newer protocol.
            .protocolVersion(ProtocolVersion.RESP2)
            .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
            .timeoutOptions(TimeoutOptions.enabled(callTimeout))
            .socketOptions(theirs.getSocketOptions().mutate().connectTimeout(callTimeout).build())
            .build());
  }

  @Override
  public Connection dial(Address address) {
    return connect(servers.apply(address));
  }

  @Override
  public Connection dialSentinel(Address address) {
    return connect(sentinels.apply(address));
  }

  @Override
  public long lagNanos() {
    return loops.lagNanos();
  }

  @Override
  public void close() {
    client.shutdown(Duration.ZERO, callTimeout);
    var unused = resources.shutdown(0, callTimeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /**
   * Shares the application's threads and network settings, but not its tracing and command metrics.
   * Shutting the result down leaves what is shared running.
   */
  private static ClientResources unobserved(Optional<ClientResources> application) {
    ClientResources.Builder own =
        ClientResources.builder()
            .commandLatencyRecorder(CommandLatencyRecorder.disabled())
            .commandLatencyPublisherOptions(DefaultEventPublisherOptions.disabled());
    application.ifPresent(
        shared ->
            own.eventLoopGroupProvider(shared.eventLoopGroupProvider())
                .eventExecutorGroup(shared.eventExecutorGroup())
                .timer(shared.timer())
                .nettyCustomizer(shared.nettyCustomizer())
                .socketAddressResolver(shared.socketAddressResolver())
                .addressResolverGroup(shared.addressResolverGroup()));
    return own.build();
  }

  private Connection connect(RedisURI uri) {
    uri.setTimeout(callTimeout);
    StatefulRedisConnection<byte[], byte[]> connection =
        client.connect(ByteArrayCodec.INSTANCE, uri);
    return new LettucePipe(connection, loops.of(connection, callTimeout));
  }
}
