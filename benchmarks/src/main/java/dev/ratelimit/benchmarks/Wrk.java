package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.Assert;

/** Runs {@code wrk} with 64 connections and rotating API keys. */
final class Wrk implements AutoCloseable {
  private static final Pattern SPEED = Pattern.compile("Requests/sec:\\s+([\\d.]+)");

  private final Path script = Files.createTempFile("rotate-keys", ".lua");

  Wrk() throws IOException {
    Files.write(script, new ClassPathResource("rotate-keys.lua").getContentAsByteArray());
  }

  /** Returns the requests a second. */
  double run(Endpoint endpoint, Duration length) throws IOException {
    Process wrk =
        new ProcessBuilder(
                "wrk",
                "-t1",
                "-c64",
                "-d" + length.toSeconds(),
                "-s",
                script.toString(),
                endpoint.url(),
                "--",
                Integer.toString(Workload.MANY_KEYS.keys()))
            .redirectErrorStream(true)
            .start();
    String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
    Matcher speed = SPEED.matcher(output);
    Assert.state(speed.find() && !output.contains("Non-2xx"), output);
    return Double.parseDouble(speed.group(1));
  }

  @Override
  public void close() throws IOException {
    Files.delete(script);
  }
}
