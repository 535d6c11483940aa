package dev.ratelimit.testing;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

/** A real Redis on a free loopback port: a container if Docker answers, else a local process. */
public final class RedisServer implements AutoCloseable {

  public static final String HOST = "127.0.0.1";

  private static final boolean DOCKER =
      System.getProperty("test.redis-server") == null
          && DockerClientFactory.instance().isDockerAvailable();
  private static final RedisClient CLIENT = RedisClient.create();
  private static RedisServer shared;

  private final int port = RedisProcess.freePort();

  /** Null for a container. */
  private final RedisProcess process;

  private final List<LettuceConnectionFactory> factories = new ArrayList<>();
  private final Thread stopAtExit = new Thread(this::stop);
  private Runnable stopper;
  private StatefulRedisConnection<String, String> connection;

  /** Reserves a port, with nothing on it until {@link #start}. */
  public RedisServer() {
    this(DOCKER ? null : new RedisProcess(false, List.of()));
  }

  RedisServer(RedisProcess process) {
    this.process = process;
    Runtime.getRuntime().addShutdownHook(stopAtExit);
  }

  /** Starts a local process even where Docker answers, with these lines of configuration. */
  public static RedisServer process(String... settings) {
    return new RedisServer(new RedisProcess(false, List.of(settings))).start();
  }

  /** As {@link #process}, with TLS on {@link #address}. */
  public static RedisServer withTls(String... settings) {
    return new RedisServer(new RedisProcess(true, List.of(settings))).start();
  }

  /** Returns the server for tests that do it no harm. It stops with the JVM. */
  public static synchronized RedisServer shared() {
    if (shared == null) {
      shared = new RedisServer().start();
    }
    return shared;
  }

  /** Returns a key prefix that no other test has. */
  public static String freshPrefix() {
    return "t" + UUID.randomUUID().toString().substring(0, 8);
  }

  public RedisServer start() {
    stopper = process == null ? startContainer() : process.start(port);
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .ignoreExceptions()
        .until(() -> (connection = CLIENT.connect(RedisURI.create(HOST, port))) != null);
    return this;
  }

  /** Kills the server, which loses the data that it has not saved. */
  public void stop() {
    if (stopper != null) {
      stopper.run();
      stopper = null;
    }
    if (connection != null) {
      connection.closeAsync().join();
      connection = null;
    }
  }

  public boolean isRunning() {
    return stopper != null;
  }

  /** Suspends the process. The system still accepts connections for it. */
  public void freeze() {
    process.signal("STOP");
  }

  public void thaw() {
    process.signal("CONT");
  }

  /** Returns the port without TLS. */
  public int port() {
    return port;
  }

  /** Returns the port for applications and other servers, which has TLS if the server has. */
  public int servicePort() {
    return process == null ? port : process.servicePort(port);
  }

  public String address() {
    return HOST + ":" + servicePort();
  }

  public boolean isMaster() {
    return isRunning() && commands().info("replication").contains("role:master");
  }

  /** Returns whether it is a replica that has had its first copy. */
  public boolean isInSync() {
    return commands().info("replication").contains("master_link_status:up");
  }

  public RedisCommands<String, String> commands() {
    return connection.sync();
  }

  public LettuceConnectionFactory connectionFactory() {
    return connectionFactory(port);
  }

  /** Returns a factory for a proxy in front of this server. It is closed with the server. */
  public synchronized LettuceConnectionFactory connectionFactory(int proxyPort) {
    LettuceConnectionFactory factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration(HOST, proxyPort),
            LettuceClientConfiguration.builder().clientResources(CLIENT.getResources()).build());
    factories.add(factory);
    return factory;
  }

  /** Returns a number from {@code INFO}, by the text in front of it; 0 if it is not there. */
  public double info(String section, String label) {
    Matcher number =
        Pattern.compile(Pattern.quote(label) + "([\\d.]+)").matcher(commands().info(section));
    return number.find() ? Double.parseDouble(number.group(1)) : 0;
  }

  /** Returns how many scripts have run, not counting attempts with an unknown digest. */
  public long scriptCalls() {
    return (long) info("commandstats", "cmdstat_mget:calls=");
  }

  @Override
  public void close() {
    factories.forEach(LettuceConnectionFactory::destroy);
    stop();
    if (process != null) {
      process.deleteFiles();
    }
    Runtime.getRuntime().removeShutdownHook(stopAtExit);
  }

  private Runnable startContainer() {
    GenericContainer<?> redis = new GenericContainer<>("redis:7.4-alpine").withExposedPorts(6379);
    redis.setPortBindings(List.of(HOST + ":" + port + ":6379"));
    redis.start();
    return redis::stop;
  }
}
