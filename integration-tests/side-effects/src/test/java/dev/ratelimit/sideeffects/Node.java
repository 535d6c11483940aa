package dev.ratelimit.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An application in a JVM of its own, on a free loopback port. */
final class Node implements AutoCloseable {

  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Pattern STARTED =
      Pattern.compile("(?s)started on port (\\d+).*Started \\w+Application");
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Path log;
  private final Process process;
  private String port;

  /** Launches it and returns at once. */
  Node(Class<?> main, List<String> artifacts, List<String> settings, RedisServer redis)
      throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // Short-lived JVMs start sooner this way.
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xms128m",
                "-cp",
                ClassPaths.of(artifacts),
                main.getName(),
                "--spring.data.redis.host=" + RedisServer.HOST,
                "--spring.data.redis.port=" + redis.port()));
    settings.forEach(setting -> command.add("--" + setting));
    log = Files.createTempFile(Path.of("target"), main.getSimpleName(), ".log");
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  /** Returns its log, once it has started or failed. */
  String log() {
    return await()
        .atMost(PATIENCE)
        .until(this::logIfStartUpIsOver, Optional::isPresent)
        .orElseThrow();
  }

  private Optional<String> logIfStartUpIsOver() throws IOException {
    boolean ended = !process.isAlive();
    return Optional.of(new String(Files.readAllBytes(log), StandardCharsets.UTF_8))
        .filter(text -> ended || STARTED.matcher(text).find());
  }

  HttpResponse<String> get(String path) {
    return send(request(path));
  }

  /** Each character of the body and of the answer stands for one byte. */
  HttpResponse<String> post(String path, String type, String body) {
    return send(
        request(path)
            .header("Content-Type", type)
            .POST(HttpRequest.BodyPublishers.ofString(body, StandardCharsets.ISO_8859_1)));
  }

  private HttpRequest.Builder request(String path) {
    if (port == null) {
      String text = log();
      Matcher started = STARTED.matcher(text);
      assertThat(started.find()).withFailMessage(() -> text).isTrue();
      port = started.group(1);
    }
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
        .header(
            "Authorization",
            "Basic "
                + Base64.getEncoder()
                    .encodeToString("user:secret".getBytes(StandardCharsets.UTF_8)))
        .timeout(PATIENCE);
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(
            request.build(), HttpResponse.BodyHandlers.ofString(StandardCharsets.ISO_8859_1))
        .join();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
