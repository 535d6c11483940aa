package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class PatienceTest {

  private static final Duration TIMEOUT = Duration.ofMillis(100);

  private final CompletableFuture<String> answer = new CompletableFuture<>();
  private final AtomicLong millis = new AtomicLong();

  @Test
  void aSilentStoreIsGivenUpOnAtTheTimeout() {
    assertThat(millisUntilGivingUp(waking -> 25)).isEqualTo(100);
    assertThat(answer).isCancelled();
  }

  @Test
  void aStallOfThisNodeStartsTheTimeoutAgain() {
    assertThat(millisUntilGivingUp(waking -> waking == 1 ? 400 : 25)).isEqualTo(500);
  }

  @Test
  void aNodeThatKeepsStallingGivesUpInTheEnd() {
    assertThat(millisUntilGivingUp(waking -> 700)).isEqualTo(2_100);
  }

  @Test
  void aSecondWaitHasOnlyTheRestOfTheExtension() {
    assertThat(millisUntilGivingUp(waking -> 100, Duration.ofMillis(1_500))).isEqualTo(600);
  }

  private long millisUntilGivingUp(IntUnaryOperator sleepMillis) {
    return millisUntilGivingUp(sleepMillis, Duration.ZERO);
  }

  /** Takes how long each sleep lasts, by its number from 1. */
  private long millisUntilGivingUp(IntUnaryOperator sleepMillis, Duration overrun) {
    // The constructor and the start of the wait read the clock too.
    AtomicInteger wakings = new AtomicInteger(-2);
    Patience patience =
        new Patience(
            () ->
                1_000_000
                    * millis.addAndGet(
                        wakings.incrementAndGet() > 0 ? sleepMillis.applyAsInt(wakings.get()) : 0),
            () -> 0);
    assertThatThrownBy(() -> patience.await(answer, 0, TIMEOUT, overrun.toNanos()))
        .isInstanceOf(StoreException.class);
    return millis.get();
  }
}
