package dev.ratelimit.sample.system;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A process that a test has started. Its output is in {@code target/system-tests}. */
record Program(Process process, Path log) implements AutoCloseable {

  static final String HOST = "127.0.0.1";
  static final Path OUTPUT = Path.of("target", "system-tests");

  /**
   * Below the ports of outgoing connections, one of which could take a stopped server's, and above
   * those that browsers refuse.
   */
  private static int nextPort = 10_100 + new Random().nextInt(10_000);

  static Program start(Path program, Map<String, String> environment, List<String> arguments) {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(arguments);
    try {
      Path log =
          Files.createTempFile(
              Files.createDirectories(OUTPUT), program.getFileName() + "-", ".log");
      ProcessBuilder builder =
          new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
      builder.environment().putAll(environment);
      return new Program(builder.start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Program start(String name, String... arguments) {
    return start(find(name), Map.of(), List.of(arguments));
  }

  /** Starts the packaged sample, and waits until it serves. */
  static Program sample(int port, String... settings) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-jar",
                System.getProperty("sample.jar"),
                "--server.address=" + HOST,
                "--server.port=" + port));
    arguments.addAll(List.of(settings));
    return start(Path.of(System.getProperty("java.home"), "bin", "java"), Map.of(), arguments)
        .awaitOutput("Started SampleApplication");
  }

  /** Returns the first of these that is on the {@code PATH}, or fails the test. */
  static Path find(String... names) {
    return Stream.of(names)
        .flatMap(
            name ->
                Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
                    .map(directory -> Path.of(directory, name)))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () -> new AssertionError("This test needs " + names[0] + " on the PATH. Install it."));
  }

  /** Returns the first of that many free ports in a row. */
  static int freePorts(int count) {
    while (true) {
      int first = nextPort;
      nextPort += count;
      if (IntStream.range(first, first + count).allMatch(Program::isFree)) {
        return first;
      }
    }
  }

  static boolean isFree(int port) {
    try {
      new ServerSocket(port, 0, InetAddress.getLoopbackAddress()).close();
      return true;
    } catch (IOException inUse) {
      return false;
    }
  }

  /** Waits long enough for a crowded machine. */
  static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(3)).pollInSameThread();
  }

  Program awaitOutput(String text) {
    try {
      patiently().failFast(() -> !process.isAlive()).until(() -> output().contains(text));
      return this;
    } catch (RuntimeException e) {
      close();
      throw new AssertionError("Expected \"" + text + "\" in:\n" + output(), e);
    }
  }

  /** Suspends the process during the action, so that it accepts connections and answers none. */
  void whileSuspended(Runnable action) {
    signal("STOP");
    try {
      action.run();
    } finally {
      signal("CONT");
    }
  }

  private void signal(String name) {
    Program kill = start("sh", "-c", "kill -" + name + " " + process.pid());
    if (kill.awaitExit() != 0) {
      throw new AssertionError(kill.output());
    }
  }

  int awaitExit() {
    patiently().until(() -> !process.isAlive());
    return process.exitValue();
  }

  String output() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroy();
    awaitExit();
  }
}
