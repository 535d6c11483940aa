package dev.ratelimit.store.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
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
import java.util.function.Supplier;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Connects through a Lettuce client of its own, so that the application's options stay as they are.
 */
final class LettuceDialer implements Dialer {
  private final LettuceClientConfiguration settings;
  private final RedisConfiguration servers;

  /**
   * Each is created once, since a provider of rotating tokens may keep a thread and call a service.
   */
  private final Supplier<Optional<RedisCredentialsProvider>> login;

  private final Supplier<Optional<RedisCredentialsProvider>> sentinelLogin;
  private final ClientResources resources;
  private final Duration callTimeout;
  private final RedisClient client;
  private final LettuceLoops loops = new LettuceLoops();

  LettuceDialer(
      LettuceConnectionFactory application, RedisConfiguration servers, Duration callTimeout) {
    this.settings = application.getClientConfiguration();
    this.servers = servers;
    RedisCredentialsProviderFactory credentials =
        settings
            .getRedisCredentialsProviderFactory()
            .orElseGet(() -> new RedisCredentialsProviderFactory() {});
    this.login =
        SingletonSupplier.of(
            () -> Optional.ofNullable(credentials.createCredentialsProvider(servers)));
    this.sentinelLogin =
        SingletonSupplier.of(
            () ->
                Optional.ofNullable(
                    credentials.createSentinelCredentialsProvider(
                        (RedisSentinelConfiguration) servers)));
    this.callTimeout = callTimeout;
    this.resources = unobserved(settings.getClientResources());
    this.client = RedisClient.create(resources);
    client.addListener(loops);
    ClientOptions theirs = settings.getClientOptions().orElseGet(ClientOptions::create);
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
    return connect(address, login.get(), RedisConfiguration.getDatabaseOrElse(servers, () -> 0));
  }

  @Override
  public Connection dialSentinel(Address address, RedisSentinelConfiguration sentinels) {
    return connect(address, sentinelLogin.get(), 0);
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

  private Connection connect(
      Address address, Optional<RedisCredentialsProvider> provider, int database) {
    RedisURI uri =
        address.port() == 0
            ? RedisURI.Builder.socket(address.host()).build()
            : RedisURI.Builder.redis(address.host(), address.port())
                .withSsl(settings.isUseSsl())
                .withStartTls(settings.isStartTls())
                .withVerifyPeer(settings.getVerifyMode())
                .build();
    uri.setDatabase(database);
    uri.setTimeout(callTimeout);
    settings.getClientName().ifPresent(uri::setClientName);
    provider.ifPresent(uri::setCredentialsProvider);
    StatefulRedisConnection<byte[], byte[]> connection =
        client.connect(ByteArrayCodec.INSTANCE, uri);
    return new LettucePipe(connection, loops.of(connection, callTimeout));
  }
}
