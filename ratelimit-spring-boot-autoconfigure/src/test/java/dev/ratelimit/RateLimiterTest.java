package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Looking, waiting, holding and settling, on real Redis and in real time. */
class RateLimiterTest {

  private static final String SETTINGS =
      """
      ratelimit.policies:
        daily.limits: 100/day
        paced.limits: 10/s burst 1
        smooth.limits: 1/min queue 5
        slots.limits: 2 concurrent, 100/day
        strict: { limits: 1/day, ban: { after: 1, within: 1m, duration: 30d } }
      """;

  @AutoClose private static final App app = App.onRedis(SETTINGS);

  private final RateLimiter limiter = app.limiter();
  private final Caller caller = new Caller(UUID.randomUUID().toString(), null);

  @Test
  void peekingSpendsNothingAndSaysWhenTheNextRequestPasses() {
    assertThat(limiter.peek("daily", caller).remaining()).isEqualTo(100);
    assertThat(limiter.tryAcquire("daily", caller, 100).allowed()).isTrue();
    assertThat(limiter.peek("daily", caller).retryAfter())
        .isBetween(Duration.ofMinutes(14), Duration.ofSeconds(864));
  }

  @Test
  void waitingCallsArePaced() {
    long start = System.nanoTime();
    assertThat(
            Concurrently.run(
                6, 3, i -> limiter.tryAcquire("paced", caller, 1, Duration.ofSeconds(20))))
        .allMatch(Decision::allowed);
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isGreaterThanOrEqualTo(Duration.ofMillis(500));
  }

  @Test
  @Timeout(20)
  void aWaitThatCannotSucceedIsNotBegun() {
    limiter.tryAcquire("daily", caller, 100);
    assertThat(limiter.tryAcquire("daily", caller, 1, Duration.ofMinutes(5)).outcome())
        .isEqualTo(Outcome.LIMITED);
    assertThat(limiter.tryAcquire("daily", caller, 101, ChronoUnit.FOREVER.getDuration()).outcome())
        .isEqualTo(Outcome.NEVER_FITS);
    limiter.tryAcquire("smooth", caller);
    assertThat(limiter.tryAcquire("smooth", caller, 1, Duration.ofSeconds(40)).allowed()).isFalse();
    assertThat(limiter.peek("smooth", caller).remaining()).isEqualTo(5);
  }

  @Test
  void anInterruptedWaitIsRefusedAndGivesItsSlotBack() {
    limiter.tryAcquire("smooth", caller);
    Thread.currentThread().interrupt();
    assertThat(limiter.tryAcquire("smooth", caller).allowed()).isFalse();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(limiter.peek("smooth", caller).remaining()).isEqualTo(5);
  }

  @Test
  void permitsAreHeldUntilClosed() {
    try (Permit first = limiter.acquire("slots", caller, 10)) {
      Permit second = limiter.acquire("slots", caller, 10);
      assertThat(List.of(first.allowed(), second.allowed())).containsOnly(true);
      assertThat(limiter.acquire("slots", caller, 1, Duration.ofMillis(60)).allowed()).isFalse();
      assertThat(limiter.tryAcquire("slots", caller).allowed()).isFalse();
      second.close();
      second.close();
      assertThat(Stream.generate(() -> limiter.tryAcquire("slots", caller)).limit(3))
          .allMatch(Decision::allowed);
    }
  }

  @Test
  void waitersHoldAsManyPermitsAsTheLimitAndNoMore() {
    AtomicInteger admitted = new AtomicInteger();
    AtomicInteger running = new AtomicInteger();
    List<Integer> seen =
        Concurrently.run(
            60,
            12,
            i -> {
              try (Permit permit = limiter.acquire("slots", caller, 1, Duration.ofSeconds(30))) {
                assertThat(permit.allowed()).isTrue();
                int now = running.incrementAndGet();
                if (admitted.incrementAndGet() == 1) {
                  await("a second holder").until(() -> admitted.get() > 1);
                }
                limiter.peek("daily", caller);
                running.decrementAndGet();
                return now;
              }
            });
    assertThat(Collections.max(seen)).isEqualTo(2);
  }

  @Test
  void theTrueCostIsSettledUpAndDown() {
    try (Permit permit = limiter.acquire("daily", caller, 50)) {
      for (long cost : List.of(20L, 70L, 130L, 5L, 0L)) {
        permit.settle(cost);
        assertThat(limiter.peek("daily", caller).remaining()).isEqualTo(Math.max(0, 100 - cost));
      }
      assertThatIllegalArgumentException().isThrownBy(() -> permit.settle(-1));
    }
    assertThatThrownBy(() -> limiter.settleRequest("daily", 1))
        .hasMessageContaining("not serving a request");
  }

  @Test
  void aSlotThatWasUsedIsNotGivenBack() {
    try (Permit permit = limiter.acquire("smooth", caller, 1)) {
      permit.settle(0);
    }
    assertThat(limiter.peek("smooth", caller).remaining()).isEqualTo(5);
  }

  @Test
  void lookingAndWaitingEarnNoBan() {
    limiter.tryAcquire("strict", caller);
    assertThat(limiter.peek("strict", caller).outcome()).isEqualTo(Outcome.LIMITED);
    assertThat(limiter.tryAcquire("strict", caller, 1, Duration.ZERO).outcome())
        .isEqualTo(Outcome.LIMITED);
    assertThat(limiter.tryAcquire("strict", caller).outcome()).isEqualTo(Outcome.BANNED);
  }
}
