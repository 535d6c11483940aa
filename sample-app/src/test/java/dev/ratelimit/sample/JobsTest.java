package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.web.client.RestClient;

/** On the real clock, since these jobs wait. */
@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = "server.address=127.0.0.1")
class JobsTest {

  @LocalServerPort private int port;

  @ParameterizedTest
  @CsvSource({"exchange-rates, 10", "reminders, 4"})
  void aJobWaitsAndGetsAllItsCallsThrough(String job, int calls) {
    JobController.Done done =
        RestClient.create()
            .post()
            .uri("http://127.0.0.1:" + port + "/api/jobs/" + job)
            .retrieve()
            .body(JobController.Done.class);

    assertThat(done.calls()).isEqualTo(calls);
  }
}
