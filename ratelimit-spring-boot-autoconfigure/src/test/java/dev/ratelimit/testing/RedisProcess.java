package dev.ratelimit.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.FileSystemUtils;

/** A local {@code redis-server}, whose configuration and data last across restarts. */
final class RedisProcess {
  /** A Cluster's nodes talk to each other this far above their port. */
  private static final int BUS_OFFSET = 10_000;

  /** Below the ports of outgoing connections, one of which could take a stopped server's. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(10_000 + new Random().nextInt(10_000));

  private final int tlsPort;
  private final List<String> settings;
  private Path directory;
  private Process running;

  RedisProcess(boolean tls, List<String> settings) {
    this.tlsPort = tls ? freePort() : 0;
    this.settings = settings;
  }

  static int freePort() {
    while (true) {
      int port = NEXT_PORT.incrementAndGet();
      if (isFree(port) && isFree(port + BUS_OFFSET)) {
        return port;
      }
    }
  }

  int servicePort(int plainPort) {
    return tlsPort == 0 ? plainPort : tlsPort;
  }

  /** Returns what kills it. */
  Runnable start(int port) {
    try {
      if (directory == null) {
        directory = Files.createTempDirectory("redis");
        Files.write(directory.resolve("redis.conf"), configuration(port));
      }
      List<String> command = new ArrayList<>(List.of(Programs.redis(), "redis.conf"));
      if (settings.stream().anyMatch(line -> line.startsWith("sentinel "))) {
        command.add("--sentinel");
      }
      running =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
      return () -> running.destroyForcibly().onExit().join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void signal(String name) {
    try {
      new ProcessBuilder("sh", "-c", "kill -" + name + " " + running.pid()).start().onExit().join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void deleteFiles() {
    if (directory != null) {
      FileSystemUtils.deleteRecursively(directory.toFile());
    }
  }

  private List<String> configuration(int port) {
    List<String> lines =
        new ArrayList<>(
            List.of(
                "bind " + RedisServer.HOST,
                "port " + port,
                "save \"\"",
                "repl-diskless-sync-delay 0"));
    if (tlsPort != 0) {
      lines.addAll(
          List.of(
              "tls-port " + tlsPort,
              "tls-cert-file \"" + RedisCertificate.PEM + "\"",
              "tls-key-file \"" + RedisCertificate.KEY + "\"",
              "tls-ca-cert-file \"" + RedisCertificate.PEM + "\"",
              "tls-auth-clients optional",
              "tls-replication yes",
              "tls-cluster yes"));
    }
    lines.addAll(settings);
    return lines;
  }

  private static boolean isFree(int port) {
    try {
      new ServerSocket(port, 0, InetAddress.getLoopbackAddress()).close();
      return true;
    } catch (IOException inUse) {
      return false;
    }
  }
}
