package dev.ratelimit.sample;

import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** Two jobs that would run too fast. Neither has code to slow it down. */
@RestController
class JobController {

  record Done(int calls, long millis) {}

  private final RestClient provider;
  private final Reminders reminders;

  JobController(RestClient.Builder clients, Reminders reminders) {
    this.provider = clients.build();
    this.reminders = reminders;
  }

  @PostMapping("/api/jobs/exchange-rates")
  Done fetchExchangeRates(HttpServletRequest request) {
    String url = "http://127.0.0.1:" + request.getLocalPort() + "/provider/exchange-rate";
    return run(10, call -> provider.get().uri(url).retrieve().toBodilessEntity());
  }

  @PostMapping("/api/jobs/reminders")
  Done sendReminders() {
    return run(4, call -> reminders.send(1001 + call));
  }

  private static Done run(int calls, IntConsumer call) {
    long start = System.nanoTime();
    IntStream.range(0, calls).forEach(call);
    return new Done(calls, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
  }
}
