package dev.ratelimit.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.RedisServer;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The application in a JVM of its own, on a free port. */
final class Node implements AutoCloseable {

  static final Duration PATIENCE = Duration.ofMinutes(3);

  private static final Pattern STARTED = Pattern.compile("(\\w+) started on port (\\d+)");

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Path log;
  private final Process process;
  private final String port;

  Node(List<String> launch, RedisServer redis) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(launch);
    command.addAll(
        List.of(
            "--server.port=0",
            "--spring.data.redis.host=" + RedisServer.HOST,
            "--spring.data.redis.port=" + redis.port(),
            "--ACME_KEY=acme-key"));
    log = Files.createTempFile(Path.of("target"), "node", ".log");
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    await()
        .atMost(PATIENCE)
        .until(() -> log().contains("Started Application") || !process.isAlive());
    Matcher started = STARTED.matcher(log());
    assertThat(started.find()).withFailMessage(log()).isTrue();
    port = started.group(2);
  }

  /** Returns the arguments that run it on the tests' class path, less the jars with these names. */
  static List<String> without(String jars) {
    Pattern unwanted = Pattern.compile("test-classes|" + jars);
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !unwanted.matcher(new File(entry).getName()).find())
            .collect(Collectors.joining(File.pathSeparator));
    return List.of("-cp", classPath, Application.class.getName());
  }

  String log() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  HttpResponse<String> get(String path, String... headers) {
    return send(path, headers).join();
  }

  HttpResponse<String> post(String path, String json) {
    return send(request(path, "Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(json)))
        .join();
  }

  CompletableFuture<HttpResponse<String>> send(String path, String... headers) {
    return send(request(path, headers));
  }

  private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private HttpRequest.Builder request(String path, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).timeout(PATIENCE);
    return headers.length > 0 ? request.headers(headers) : request;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
