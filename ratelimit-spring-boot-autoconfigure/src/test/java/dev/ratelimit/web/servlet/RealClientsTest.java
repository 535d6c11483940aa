package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.App;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.core.Ordered;
import org.springframework.web.util.ContentCachingResponseWrapper;

/**
 * Stock clients recover by {@code Retry-After} alone. Each retries once, and by itself would do so
 * after a second, which is too early.
 */
class RealClientsTest {

  /** Stands still until the first refusal, so that a slow machine still gets one. */
  static class StartsAtTheRefusal implements MicroClock, Filter, Ordered {
    private final List<Integer> statuses = new CopyOnWriteArrayList<>();
    private volatile Long startNanos;

    @Override
    public long nowMicros() {
      return 1_800_000_000_000_000L
          + (startNanos == null ? 0 : (System.nanoTime() - startNanos) / 1_000);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      ContentCachingResponseWrapper held =
          new ContentCachingResponseWrapper((HttpServletResponse) response);
      chain.doFilter(request, held);
      statuses.add(held.getStatus());
      if (held.getStatus() == 429 && startNanos == null) {
        startNanos = System.nanoTime();
      }
      held.copyBodyToResponse();
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }
  }

  @AutoClose
  private final App app =
      App.start(
          "ratelimit: { headers: none, tiers.free: 1/2500ms }",
          App.Anything.class,
          StartsAtTheRefusal.class);

  @BeforeEach
  void useTheAllowanceUp() {
    app.send("/");
  }

  @Test
  void apacheHttpClientRecovers() throws IOException {
    try (CloseableHttpClient client = HttpClients.createDefault()) {
      assertThat(client.execute(new HttpGet(app.uri("/")), new BasicHttpClientResponseHandler()))
          .isEqualTo("ok");
    }
    assertThat(app.bean(StartsAtTheRefusal.class).statuses).containsExactly(200, 429, 200);
  }

  @Test
  @EnabledIf("curlIsOnThePath")
  void curlRecovers() throws IOException, InterruptedException {
    Process curl =
        new ProcessBuilder(
                "curl",
                "-q",
                "--silent",
                "--noproxy",
                "*",
                "--max-time",
                "30",
                "--retry",
                "1",
                app.uri("/").toString())
            .start();
    assertThat(new String(curl.getInputStream().readAllBytes(), UTF_8)).endsWith("ok");
    assertThat(curl.waitFor()).isZero();
    assertThat(app.bean(StartsAtTheRefusal.class).statuses).containsExactly(200, 429, 200);
  }

  static boolean curlIsOnThePath() {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
        .anyMatch(
            directory ->
                new File(directory, "curl").canExecute()
                    || new File(directory, "curl.exe").canExecute());
  }
}
