package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Operator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class RefreshTest {

  private static final String FIRST =
      """
      ratelimit.tiers.free=3/day
      ratelimit.tiers.pro=30/day
      ratelimit.policies.plan.paths=/api/**
      ratelimit.policies.reports.limits=2/day
      export-limit=4/day
      """;

  @RestController
  static class Annotated {
    @RateLimited(policy = "reports")
    @GetMapping("/report")
    void report() {}

    @RateLimited("${export-limit}")
    @GetMapping("/export")
    void export() {}
  }

  private Path file;
  @AutoClose private App app;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    file = Files.writeString(folder.resolve("limits.properties"), FIRST);
    app =
        App.onRedis(
            Operator.WRITABLE
                + "spring.cloud.refresh.additional-property-sources-to-retain: test\n"
                + "spring.config.import: '"
                + file.toUri()
                + "'",
            App.Anything.class,
            Annotated.class);
  }

  @Test
  void changedSettingsApplyEverywhereAndWhatWasUsedStaysUsed() throws IOException {
    Stream.of("/api/x", "/report", "/export").forEach(app::send);
    Operator operator = new Operator(app);
    operator.post("plan", "{'key':'vip','tier':'pro'}");

    refresh(
        FIRST.replace("/day", "0/day").replace("/api/**", "/api/**,/new")
            + "ratelimit.api-keys.acme.key=s3cret\nratelimit.api-keys.acme.tier=pro");

    assertThat(app.send("/new").remaining()).isEqualTo(28);
    assertThat(app.send("/report").remaining()).isEqualTo(18);
    assertThat(app.send("/export").remaining()).isEqualTo(38);
    assertThat(app.send("/api/x", "X-API-Key", "s3cret").limit()).isEqualTo(300);
    assertThat(app.limiter().tryAcquire("plan", "vip").limit()).isEqualTo(300);
    assertThat(operator.<Integer>overview("$.totals.allowed")).isEqualTo(8);
  }

  @ParameterizedTest
  @CsvSource({
    "=2/day, =2/fortnight, ratelimit.policies.reports.limits",
    "reports, other, There is no policy 'reports'",
    "=4/day, =many, Annotated.export",
    "export-limit, ratelimit.max-waiting=1 ; export-limit, restart"
  })
  void anInvalidChangeIsRefusedWhole(String from, String to, String cause) throws IOException {
    refresh(FIRST.replace("=3/day", "=9/day").replace(from, to.replace(" ; ", "\n")));

    assertThat(app.send("/api/x").limit()).isEqualTo(3);
    assertThat(app.send("/report").limit()).isEqualTo(2);
    assertThat(new Operator(app).<String>overview("$.refusedSettings")).contains(cause);

    refresh(FIRST.replace("=3/day", "=9/day"));
    assertThat(app.send("/api/x").limit()).isEqualTo(9);
    assertThat(new Operator(app).<Map<String, Object>>overview("$"))
        .doesNotContainKey("refusedSettings");
  }

  private void refresh(String settings) throws IOException {
    Files.writeString(file, settings);
    assertThat(app.send("POST /actuator/refresh", "Content-Type", "application/json").status())
        .isEqualTo(200);
  }
}
