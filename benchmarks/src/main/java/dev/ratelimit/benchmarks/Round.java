package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.springframework.util.Assert;

/** One timed stretch of one contender under blocking threads. */
record Round(
    double perSecond,
    double p50Micros,
    double p99Micros,
    double redisCpuMicros,
    double scriptsPerSecond) {

  /** Timing every call would slow the fastest ones down. */
  private static final int CALLS_PER_TIMING = 16;

  static Round run(Contender contender, Workload workload, List<RedisServer> redis, Duration length)
      throws InterruptedException {
    Recorder latencies = new Recorder(3);
    LongAdder calls = new LongAdder();
    LongAdder wrong = new LongAdder();
    AtomicBoolean stop = new AtomicBoolean();
    Phaser start = new Phaser(workload.threads() + 1);
    Runnable loop =
        () -> {
          start.arriveAndAwaitAdvance();
          long made = 0;
          try {
            for (; !stop.get(); made++) {
              boolean timed = made % CALLS_PER_TIMING == 0;
              long before = timed ? System.nanoTime() : 0;
              if (contender.tryAcquire().test(ThreadLocalRandom.current().nextInt(workload.keys()))
                  == workload.refused()) {
                wrong.increment();
              }
              if (timed) {
                latencies.recordValue(System.nanoTime() - before);
              }
            }
          } catch (RuntimeException e) {
            wrong.increment();
            throw e;
          }
          calls.add(made);
        };
    List<Thread> threads =
        Stream.generate(() -> workload.threadKind().newThread(loop))
            .limit(workload.threads())
            .toList();
    threads.forEach(Thread::start);
    double cpuBefore = cpuSeconds(redis);
    double scriptsBefore = scripts(redis);
    long began = System.nanoTime();
    start.arrive();
    Thread.sleep(length.toMillis());
    stop.set(true);
    for (Thread thread : threads) {
      thread.join();
    }
    double seconds = (double) (System.nanoTime() - began) / 1e9;
    Assert.state(wrong.sum() == 0, () -> contender.name() + " gave " + wrong + " wrong answers");
    Histogram nanos = latencies.getIntervalHistogram();
    return new Round(
        calls.doubleValue() / seconds,
        (double) nanos.getValueAtPercentile(50) / 1e3,
        (double) nanos.getValueAtPercentile(99) / 1e3,
        (cpuSeconds(redis) - cpuBefore) * 1e6 / calls.doubleValue(),
        (scripts(redis) - scriptsBefore) / seconds);
  }

  private static double scripts(List<RedisServer> servers) {
    return servers.stream()
        .mapToDouble(
            redis ->
                redis.info("commandstats", "cmdstat_evalsha:calls=")
                    + redis.info("commandstats", "cmdstat_eval:calls="))
        .sum();
  }

  private static double cpuSeconds(List<RedisServer> servers) {
    return servers.stream()
        .mapToDouble(
            redis -> redis.info("cpu", "used_cpu_sys:") + redis.info("cpu", "used_cpu_user:"))
        .sum();
  }
}
