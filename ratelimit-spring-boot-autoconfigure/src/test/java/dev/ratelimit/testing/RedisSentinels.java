package dev.ratelimit.testing;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A master, its replica and three sentinels. */
public final class RedisSentinels implements AutoCloseable {
  private static final String NAME = "limits";
  private static final Duration SETTLING = Duration.ofSeconds(45);

  private final List<RedisServer> servers = new ArrayList<>();
  private final List<RedisServer> sentinels = new ArrayList<>();

  /** The settings are for the master and the replica; sentinels get the user {@code watcher}. */
  public RedisSentinels(boolean tls, String... settings) {
    RedisServer master = new RedisServer(new RedisProcess(tls, List.of(settings))).start();
    String place = RedisServer.HOST + " " + master.servicePort();
    RedisServer replica =
        new RedisServer(
                new RedisProcess(
                    tls,
                    Stream.concat(Stream.of(settings), Stream.of("replicaof " + place)).toList()))
            .start();
    servers.addAll(List.of(master, replica));
    await().atMost(SETTLING).until(replica::isInSync);
    for (int i = 0; i < 3; i++) {
      List<String> watch =
          List.of(
              "user watcher on >watch +ping +sentinel|get-master-addr-by-name +subscribe &*",
              "sentinel monitor " + NAME + " " + place + " 2",
              "sentinel down-after-milliseconds " + NAME + " 1500",
              "sentinel failover-timeout " + NAME + " 3000");
      sentinels.add(new RedisServer(new RedisProcess(tls, watch)).start());
    }
    await()
        .atMost(SETTLING)
        .until(
            () ->
                sentinels.stream()
                    .allMatch(one -> one.commands().info().contains("slaves=1,sentinels=3")));
  }

  /** Returns the settings by which an application finds the master. */
  public String settings() {
    return "spring.data.redis.sentinel: { master: %s, nodes: \"%s\", username: watcher, password: watch }\n"
        .formatted(
            NAME, sentinels.stream().map(RedisServer::address).collect(Collectors.joining(",")));
  }

  public List<RedisServer> sentinels() {
    return sentinels;
  }

  /** Returns the master that the last sentinel names. */
  public RedisServer master() {
    return masterBy(sentinels.get(2));
  }

  /** Has the sentinels promote the replica while the master is well. */
  public void failOver() {
    RedisServer old = master();
    await()
        .atMost(SETTLING)
        .ignoreExceptions()
        .until(() -> ask(sentinels.get(2), "failover") != null);
    awaitTakeover(old);
  }

  public void awaitTakeover(RedisServer old) {
    await()
        .atMost(SETTLING)
        .until(
            () ->
                sentinels.stream()
                    .filter(RedisServer::isRunning)
                    .noneMatch(one -> masterBy(one).equals(old)));
  }

  /** Waits until an old master has become the new one's replica. */
  public void awaitWhole() {
    await()
        .atMost(SETTLING)
        .ignoreExceptions()
        .until(() -> servers.stream().anyMatch(RedisServer::isInSync));
  }

  @Override
  public void close() {
    sentinels.forEach(RedisServer::close);
    servers.forEach(RedisServer::close);
  }

  private RedisServer masterBy(RedisServer sentinel) {
    Object port = ask(sentinel, "get-master-addr-by-name").get(1);
    return servers.stream()
        .filter(server -> port.equals("" + server.servicePort()))
        .findFirst()
        .orElseThrow();
  }

  private static List<Object> ask(RedisServer sentinel, String question) {
    return sentinel
        .commands()
        .dispatch(
            CommandType.SENTINEL,
            new ArrayOutput<>(StringCodec.UTF8),
            new CommandArgs<>(StringCodec.UTF8).add(question).add(NAME));
  }
}
