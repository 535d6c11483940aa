package dev.ratelimit.threads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Concurrently;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class WorkersTest {

  @Test
  void everyTaskRunsAndNoMoreThanTheBoundAtOnce() throws InterruptedException {
    try (Workers workers = new Workers("test-", 3, 20_000)) {
      CountDownLatch done = new CountDownLatch(20_000);
      AtomicInteger running = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      Runnable task =
          () -> {
            most.accumulateAndGet(running.incrementAndGet(), Math::max);
            LockSupport.parkNanos(1_000);
            running.decrementAndGet();
            done.countDown();
          };
      assertThat(Concurrently.run(20_000, 8, i -> workers.offer(task))).containsOnly(true);
      assertThat(done.await(2, TimeUnit.MINUTES)).isTrue();
      assertThat(most).hasValueLessThanOrEqualTo(3);
    }
  }

  @Test
  void tasksThatBlockGetAThreadEach() throws InterruptedException {
    try (Workers workers = new Workers("test-", 50, 50)) {
      Phaser together = new Phaser(50);
      CountDownLatch done = new CountDownLatch(50);
      for (int i = 0; i < 50; i++) {
        workers.add(
            () -> {
              together.arriveAndAwaitAdvance();
              done.countDown();
            });
      }
      assertThat(done.await(2, TimeUnit.MINUTES)).isTrue();
    }
  }
}
