package dev.ratelimit.server;

import dev.ratelimit.testing.RedisServer;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitServiceGrpc;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.http.client.ReactorResourceFactory;

/** The server in this JVM, on free loopback ports. */
public final class TestServer implements AutoCloseable {

  private final ConfigurableApplicationContext context;
  private final List<ManagedChannel> channels = new ArrayList<>();

  private TestServer(ConfigurableApplicationContext context) {
    this.context = context;
  }

  /** Starts with the tests' {@code limits.yml}, and settings such as {@code ratelimit.zone=UTC}. */
  public static TestServer start(String... settings) {
    return withoutLimits(
        Stream.concat(Stream.of("spring.config.import=classpath:limits.yml"), Stream.of(settings))
            .toArray(String[]::new));
  }

  public static TestServer on(RedisServer redis, String... settings) {
    return start(
        Stream.concat(
                Stream.of(
                    "ratelimit.store=redis",
                    "spring.data.redis.host=" + RedisServer.HOST,
                    "spring.data.redis.port=" + redis.port(),
                    "ratelimit.redis.key-prefix=" + RedisServer.freshPrefix(),
                    "ratelimit.redis.timeout=30s",
                    "ratelimit.server.max-wait=1m"),
                Stream.of(settings))
            .toArray(String[]::new));
  }

  /** Of two settings with one name, the later applies. */
  public static TestServer withoutLimits(String... settings) {
    Map<String, String> byName = new LinkedHashMap<>();
    Stream.concat(
            Stream.of("server.port=0", "spring.grpc.server.port=0", "server.shutdown=immediate"),
            Stream.of(settings))
        .forEach(setting -> byName.put(setting.substring(0, setting.indexOf('=')), "--" + setting));
    SpringApplication application = new SpringApplication(RateLimitServer.class);
    application.addInitializers(
        (GenericApplicationContext context) ->
            context.registerBean(ReactorResourceFactory.class, TestServer::ownEventLoops));
    return new TestServer(application.run(byName.values().toArray(String[]::new)));
  }

  /** With the JVM's shared ones, stopping one server would stop the others. */
  private static ReactorResourceFactory ownEventLoops() {
    ReactorResourceFactory resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setShutdownQuietPeriod(Duration.ZERO);
    return resources;
  }

  public int port() {
    return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
  }

  public Http http() {
    return Http.at(port());
  }

  public Http management() {
    return Http.at(
        context.getEnvironment().getRequiredProperty("local.management.port", Integer.class));
  }

  /** Returns Envoy's own generated client. */
  public RateLimitServiceGrpc.RateLimitServiceBlockingStub envoy() {
    return RateLimitServiceGrpc.newBlockingStub(channel(InsecureChannelCredentials.create()));
  }

  public ManagedChannel channel(ChannelCredentials credentials) {
    ManagedChannel channel =
        Grpc.newChannelBuilderForAddress(
                "127.0.0.1", bean(GrpcServerLifecycle.class).getPort(), credentials)
            .build();
    channels.add(channel);
    return channel;
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  @Override
  public void close() {
    channels.forEach(ManagedChannel::shutdownNow);
    context.close();
  }
}
