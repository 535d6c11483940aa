package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * A real nginx in front of an application, with the usual forwarding header. Tests can connect only
 * from loopback, so they give nginx a client's public address through the PROXY protocol.
 */
public final class Nginx implements AutoCloseable {

  private static final String CONFIGURATION =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
        server {
          listen 127.0.0.1:%d proxy_protocol;
          set_real_ip_from 127.0.0.1;
          real_ip_header proxy_protocol;
          location / {
            proxy_pass http://127.0.0.1:%d;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          }
        }
      }
      """;

  private final int port = RedisProcess.freePort();
  private final Path directory = Files.createTempDirectory("nginx");
  private final Process process;

  public Nginx(int applicationPort) throws IOException {
    Files.writeString(
        directory.resolve("nginx.conf"), CONFIGURATION.formatted(port, applicationPort));
    process =
        new ProcessBuilder(
                Programs.nginx(), "-p", directory.toString(), "-c", "nginx.conf", "-e", "error.log")
            .start();
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> Files.exists(directory.resolve("nginx.pid")));
  }

  /** Sends a GET from that client, with these header lines. */
  public int status(String client, String... headers) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String request =
          Stream.concat(
                  Stream.of("PROXY TCP4 " + client + " 127.0.0.1 1234 80", "GET / HTTP/1.0"),
                  Stream.of(headers))
              .collect(Collectors.joining("\r\n", "", "\r\n\r\n"));
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return Integer.parseInt(
          new String(socket.getInputStream().readAllBytes(), UTF_8).substring(9, 12));
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    FileSystemUtils.deleteRecursively(directory.toFile());
  }
}
