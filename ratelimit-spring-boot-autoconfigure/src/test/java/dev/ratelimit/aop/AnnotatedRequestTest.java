package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Annotations and the filter on one request, on real Redis. */
@Stack.Both
class AnnotatedRequestTest {

  private static final String SETTINGS =
      """
      ratelimit:
        redis.clock: application
        tiers.free: 24/day
        api-keys: { acme.key: acme-key, other.key: other-key }
        policies:
          plan: { paths: /api/**, costs: [ { paths: /api/dear/**, cost: 5 } ] }
          reports.limits: 6/day
      """;

  static class Mail {
    @RateLimited(value = "2/day", key = "#email")
    void send(String email) {}

    @Async
    @RateLimited("1/day")
    void sendInBackground() {}

    @RateLimited(cost = 3)
    void index() {}
  }

  @EnableAsync
  @RestController
  static class Api {
    private final Mail mail;

    Api(Mail mail) {
      this.mail = mail;
    }

    @GetMapping({"/api/plain", "/api/dear/plain", "/outside"})
    @RateLimited
    void plain() {}

    @GetMapping({"/api/ten", "/api/dear/ten"})
    @RateLimited(cost = 10)
    void ten() {}

    @GetMapping("/api/free")
    @RateLimited(cost = 0)
    void free() {}

    @GetMapping("/api/own")
    @RateLimited("2/day")
    void own(@RequestParam(defaultValue = "1") int page) {}

    @GetMapping("/api/sized")
    @RateLimited(costExpression = "#size")
    void sized(@RequestParam long size) {}

    @GetMapping("/api/report")
    @RateLimited(policy = "reports", costExpression = "#ids.size()")
    @RateLimited("3/day")
    void report(@RequestParam List<String> ids) {}

    @GetMapping("/api/mail")
    void mail(@RequestParam List<String> to) {
      to.forEach(mail::send);
    }

    @GetMapping("/api/mail-if-possible")
    void mailIfPossible() {
      try {
        mail.send("a");
      } catch (RateLimitExceededException expected) {
        // The request is served without the mail.
      }
    }

    @GetMapping("/api/mail-later")
    Callable<String> mailLater() {
      return () -> {
        mail.send("a");
        return "sent";
      };
    }

    @GetMapping("/api/background")
    void background() {
      mail.sendInBackground();
    }

    @GetMapping("/api/export")
    void export(HttpServletResponse response) throws IOException {
      response.setHeader("Content-Disposition", "attachment");
      response.setHeader("Set-Cookie", "kept=1");
      response.getWriter().print("id,name");
      mail.send("a");
    }

    @GetMapping("/api/index")
    @RateLimited
    void index() {
      mail.index();
      mail.index();
    }
  }

  @AutoClose
  private static final App app =
      App.onRedis(
          SETTINGS, App.FrozenTime.class, App.BlockingControllers.class, Api.class, Mail.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @ParameterizedTest
  @CsvSource({
    "/api/plain, 1",
    "/outside, 1",
    "/api/dear/plain, 5",
    "/api/ten, 10",
    "/api/dear/ten, 10",
    "/api/free, 0",
    "/api/sized?size=7, 7",
    "/api/index, 3"
  })
  void aRequestPaysThePlanOnce(String path, long cost) {
    assertThat(get(path).remaining()).isEqualTo(24 - cost);
    assertThat(planUsed()).isEqualTo(cost);
  }

  @Test
  void aControllersLimitAndThePlanTakeOneScriptCall() {
    long before = RedisServer.shared().scriptCalls();
    assertThat(get("/api/own").limit()).isEqualTo(2);
    assertThat(RedisServer.shared().scriptCalls() - before).isEqualTo(1);
  }

  @Test
  void ownLimitsArePerCallerAndARefusalCostsThePlanNothing() {
    assertThat(statuses(4, "/api/own")).containsExactly(200, 200, 429, 429);
    assertThat(planUsed()).isEqualTo(2);
    assertThat(app.send("/api/own", "X-API-Key", "other-key").status()).isEqualTo(200);
  }

  @Test
  void aMethodThatIsNeverCalledIsNotCharged() {
    assertThat(statuses(3, "/api/own?page=x")).containsOnly(400);
    assertThat(statuses(2, "/api/own")).containsOnly(200);
  }

  @Test
  void retryAfterCoversTheWholeCost() {
    app.limiter().tryAcquire("plan", "acme", 24);
    assertThat(get("/api/ten").header("Retry-After")).isEqualTo("36000");
    assertThat(get("/api/free").status()).isEqualTo(200);
    app.bean(FakeClock.class).advance(Duration.ofHours(10));
    assertThat(get("/api/ten").status()).isEqualTo(200);
  }

  @Test
  void aComputedCostThatIsRefusedGivesEverythingBack() {
    assertThat(statuses(3, "/api/report?ids=a,b,c,d")).containsExactly(200, 429, 429);
    assertThat(planUsed()).isEqualTo(1);
    assertThat(statuses(3, "/api/report?ids=a")).containsExactly(200, 200, 429);
  }

  @Test
  void aComputedCostOverTheCapacityNeverFits() {
    App.Reply refused = get("/api/sized?size=25");
    assertThat(refused.body()).contains("can never fit");
    assertThat(refused.remaining()).isEqualTo(24);
    assertThat(planUsed()).isZero();
  }

  @Test
  void callsThatRanStayChargedWhenALaterOneIsRefused() {
    assertThat(get("/api/mail?to=a,a,a").status()).isEqualTo(429);
    assertThat(get("/api/mail?to=a").status()).isEqualTo(429);
    assertThat(get("/api/mail?to=b").status()).isEqualTo(200);
    assertThat(planUsed()).isEqualTo(1);
  }

  @Test
  void aRefusalThatTheApplicationCatchesDoesNotMakeTheRequestFree() {
    assertThat(statuses(5, "/api/mail-if-possible")).containsOnly(200);
    assertThat(planUsed()).isEqualTo(5);
  }

  @Test
  @Stack.ServletOnly
  void aRefusalInAsyncWorkIsAnsweredAndRefunded() {
    assertThat(statuses(3, "/api/mail-later")).containsExactly(200, 200, 429);
    assertThat(planUsed()).isEqualTo(2);
  }

  @Test
  void anAsyncMethodIsChargedToItsCaller() {
    assertThat(statuses(2, "/api/background")).containsExactly(200, 429);
    assertThat(app.send("/api/background", "X-API-Key", "other-key").status()).isEqualTo(200);
  }

  @Test
  @Stack.ServletOnly
  void aRefusalReplacesAResponseThatHasBeenBegun() {
    statuses(2, "/api/export");
    App.Reply refused = get("/api/export");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.body()).startsWith("{");
    assertThat(refused.header("Content-Disposition")).isNull();
    assertThat(refused.header("Set-Cookie")).isEqualTo("kept=1");
  }

  private static App.Reply get(String path) {
    return app.send(path, "X-API-Key", "acme-key");
  }

  private static List<Integer> statuses(int times, String path) {
    return app.statuses(times, path, "X-API-Key", "acme-key");
  }

  private static long planUsed() {
    return 24 - app.limiter().tryAcquire("plan", "acme", 0).remaining();
  }
}
