package dev.ratelimit.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.testing.Parse;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitParserTest {

  @ParameterizedTest
  @CsvSource({
    "100/min, 100, PT1M, 100",
    "100/MIN, 100, PT1M, 100",
    "100 / minute, 100, PT1M, 100",
    "100 requests/minute, 100, PT1M, 100",
    "100 per minute, 100, PT1M, 100",
    "100\u00a0req per\tMinute, 100, PT1M, 100",
    "100/1m, 100, PT1M, 100",
    "100/PT1M, 100, PT1M, 100",
    "10_000/h, 10000, PT1H, 10000",
    "5/15min, 5, PT15M, 5",
    "5 every 15 minutes, 5, PT15M, 5",
    "10r/s, 10, PT1S, 10",
    "1/day, 1, P1D, 1",
    "2/week, 2, P7D, 2",
    "1/500ms, 1, PT0.5S, 1",
    "5/s burst 10, 5, PT1S, 10",
    "5/s  BURST=10, 5, PT1S, 10",
    "1000000000/30d, 1000000000, P30D, 1000000000"
  })
  void readsLimitsAsPeopleTypeThem(String text, long count, Duration period, long capacity) {
    assertThat(Parse.limits(text))
        .containsExactly(new TokenBucket(count, period.toNanos() / 1_000, capacity));
  }

  @Test
  void readsEveryKindOfLimit() {
    assertThat(
            Parse.limits(
                Algorithm.FIXED_WINDOW,
                "9/s, 5/s burst 7, 5/s Queue 20, 9/month, 8 per calendar week, 7/calendar-day, 2 concurrent"))
        .containsExactly(
            new FixedWindow(9, 1_000_000),
            new TokenBucket(5, 1_000_000, 7),
            new LeakyBucket(5, 1_000_000, 20),
            new CalendarQuota(9, CalendarQuota.Unit.MONTH, Parse.BERLIN),
            new CalendarQuota(8, CalendarQuota.Unit.WEEK, Parse.BERLIN),
            new CalendarQuota(7, CalendarQuota.Unit.DAY, Parse.BERLIN),
            new Concurrency(2));
  }

  @Test
  void theDefaultQueueIsOnePeriodsWorthWithinBounds() {
    assertThat(Parse.limits(Algorithm.LEAKY_BUCKET, "5/s, 600/hour, 3000/min"))
        .extracting(Limit::capacity)
        .containsExactly(6L, 11L, 101L);
  }

  @Test
  void readsSeveralLimits() {
    assertThat(Parse.limits("5/s burst 10,100/min, 1000/day,"))
        .extracting(Limit::capacity)
        .containsExactly(10L, 100L, 1000L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "2,000/min | 2_000/min",
        "1/s, 2,500/min | 2_000/min",
        "100 | a count and a period",
        "1.5/s | 3/2s",
        "-1/min | from 1 to",
        "0/min | from 1 to",
        "10k/min | '10k' is not a count",
        "100/fortnight | 'fortnight' is not a period",
        "1/0s | from 1ms",
        "1/400d | to 366d",
        "1/999999999999w | to 366d",
        "5/s burst 0 | from 1 to",
        "1/day burst 9999 | ten years",
        "99999999999999999999/s | from 1 to",
        "2000000000/s | highest rate",
        "5/month burst 9 | has no burst",
        "1/min queue 61 | at most 60",
        "0 concurrent | from 1 to",
        "unlimited, 1/s | alone",
        "1/3months | is not a period",
        "` ` | from 1 to 16 limits"
      })
  void namesTheFix(String text, String action) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Parse.limits(text))
        .withMessageContaining(action);
  }

  @Test
  void anyTextGivesLimitsOrAClearError() {
    List<String> words =
        List.of(
            "1",
            "100",
            "999999999999",
            "0",
            "_",
            "/",
            "/",
            " ",
            " per ",
            ",",
            "s",
            "min",
            "w",
            "PT1M",
            "P",
            "month",
            " queue ",
            "concurrent",
            "calendar-",
            "unlimited",
            "=",
            "ms",
            "9".repeat(30),
            "PT" + "9".repeat(18) + "S",
            "P1Y",
            "PT-1S",
            "PT0.0000001S",
            " burst ",
            "-",
            ".",
            "٣",
            "\n");
    Random random = new Random(7);
    int parsed = 0;
    for (int i = 0; i < 50_000; i++) {
      String text =
          (random.nextBoolean() ? "100/" : "")
              + random
                  .ints(1 + random.nextInt(7), 0, words.size())
                  .mapToObj(words::get)
                  .collect(Collectors.joining());
      try {
        assertThat(Parse.limits(text)).allMatch(limit -> limit.capacity() > 0);
        parsed++;
      } catch (RuntimeException e) {
        assertThat(e)
            .as(text)
            .isExactlyInstanceOf(IllegalArgumentException.class)
            .hasMessageEndingWith(".");
      }
    }
    assertThat(parsed).isPositive();
  }
}
