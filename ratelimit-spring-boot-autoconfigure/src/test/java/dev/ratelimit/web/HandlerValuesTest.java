package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.Stack;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Values in paths and parameters that have several spellings. */
@Stack.Both
class HandlerValuesTest {

  enum Size {
    SMALL,
    LARGE
  }

  record Search(long shop) {}

  @RestController
  static class Shop {
    @GetMapping("/orders/{id}")
    void order(@PathVariable long id) {}

    @GetMapping("/carts/{cart}")
    void cart(@PathVariable("cart") UUID id) {}

    @GetMapping("/codes/{id}")
    void code(@PathVariable String id) {}

    @GetMapping("/q/size")
    void size(@RequestParam Size v) {}

    @GetMapping("/q/flag")
    void flag(boolean v) {}

    @GetMapping("/q/optional")
    void optional(@RequestParam Optional<Integer> v) {}

    @GetMapping("/q/price")
    void price(@RequestParam BigDecimal v) {}

    @GetMapping("/q/ratio")
    void ratio(@RequestParam double v) {}

    @GetMapping("/search")
    void search(Search search) {}

    @GetMapping("/invoices/{id}")
    @RateLimited(policy = "invoices")
    void invoice(@PathVariable long id) {}

    @PostMapping("/reset")
    void reset(@RequestParam String email) {}

    @PostMapping("/remind")
    @RateLimited(value = "3/hour", key = "#email.strip().toLowerCase()")
    void remind(@RequestParam String email) {}
  }

  @AutoClose
  private static final App app =
      App.start(
          Operator.WRITABLE
              + """
      ratelimit.policies:
        ids: { paths: [ "/orders/{id}", "/carts/{id}", "/codes/{id}" ], key: "path:id", limits: 1/day }
        values: { paths: /q/**, key: "param:v", limits: 1/day }
        shops: { paths: /search, key: "param:shop", limits: 1/day }
        invoices: { key: "path:id", limits: 1/day }
        reset:
          paths: POST /reset
          key: param:email ignore-case
          limits: 3/hour
      """,
          App.FrozenTime.class,
          Shop.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @ParameterizedTest
  @CsvSource({
    "/orders/, 123, 0123 +123 0x7B %20123 %237b, 124",
    "/invoices/, 123, 0123, 124",
    "/carts/, 0000000a-0000-0000-0000-000000000001, A-0-0-0-1, a-0-0-0-2",
    "/q/size?v=, SMALL, %20SMALL, LARGE",
    "/q/flag?v=, true, ON yes 1, false",
    "/q/optional?v=, 7, 007, 8",
    "/q/price?v=, 100, 100.00 1e2, 1e999999999",
    "/q/ratio?v=, 2, 2.0 02d, 2.5",
    "/search?shop=, 5, 05, 6"
  })
  void allSpellingsOfAValueShareACount(String path, String plain, String spellings, String other) {
    assertThat(app.send(path + plain).status()).isEqualTo(200);
    assertThat(Stream.of(spellings.split(" ")).map(spelling -> app.send(path + spelling).status()))
        .containsOnly(429);
    assertThat(app.send(path + other).status()).isEqualTo(200);
  }

  @Test
  void theCountIsThatOfThePlainSpellingAsText() {
    app.send("/orders/0123");
    assertThat(app.send("/codes/123").status()).isEqualTo(429);
    assertThat(app.send("/codes/0123").status()).isEqualTo(200);
  }

  @Test
  void aValueThatCannotBeConvertedIsCountedAsSent() {
    assertThat(app.statuses(2, "/orders/abc")).containsExactly(400, 429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/reset", "/remind"})
  void threeOfEightSpellingsOfAMailboxPass(String path) {
    assertThat(
            Stream.of(
                    "a@x.io",
                    "A@x.io",
                    "a@X.io",
                    "a@x.IO",
                    "A@X.IO",
                    "%20a@x.io",
                    "a@x.io%20",
                    "%09A@x.io")
                .map(email -> app.send("POST " + path + "?email=" + email).status()))
        .containsExactly(200, 200, 200, 429, 429, 429, 429, 429);
  }

  @Test
  void anOperatorNamesAMailboxInAnySpelling() {
    app.send("POST /reset?email=b@X.io");
    assertThat(new Operator(app).<Integer>look("reset", "B@x.IO", "$.limits[0].remaining"))
        .isEqualTo(2);
  }
}
