package dev.ratelimit.benchmarks;

import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.Assert;

/** What 100,000 contracts and 100,000 overrides cost a decision, Redis and the meters. */
record BillingBenchmark(RedisServer redis) {

  private static final int CUSTOMERS = 100_000;
  private static final Workload WORKLOAD = Workload.of(CUSTOMERS, 20_000);
  private static final String TIER = "ratelimit.tiers.free=20000/day, 1000000/month";
  private static final long SLOW_MICROS = 1_000;

  void run(String title) throws Exception {
    redis.commands().configSet("slowlog-log-slower-than", Long.toString(SLOW_MICROS));
    redis.commands().configSet("slowlog-max-len", "100000");
    redis.commands().slowlogReset();
    ConfigurableApplicationContext plain = start("plain", false);
    ConfigurableApplicationContext contracts = start("contracts", true);
    try (ConfigurableApplicationContext operator = start("both", false)) {
      RateLimitAdmin admin = operator.getBean(RateLimitAdmin.class);
      for (int i = 0; i < CUSTOMERS; i++) {
        admin.override(
            "plan", "caller:key-" + i, LimitOverride.ofLimits((20_001 + i % 100) + "/day"));
      }
    }
    ConfigurableApplicationContext both = start("both", true);
    Assert.state(
        both.getBean(RateLimitAdmin.class).overrides().size() == CUSTOMERS,
        "A new node lacks overrides");
    String syncing = slowCalls();

    Map<Contender, Workload> entries = new LinkedHashMap<>();
    List<String> meters = new ArrayList<>();
    entries.put(contender("neither", plain, meters), WORKLOAD);
    entries.put(contender("100,000 contracts", contracts, meters), WORKLOAD);
    entries.put(contender("100,000 contracts and 100,000 overrides", both, meters), WORKLOAD);
    redis.commands().slowlogReset();
    ApiBenchmark.run(List.of(redis), title, entries);
    Report.line("\nSetting the overrides, and loading them on a new node: " + syncing);
    Report.line("Deciding: " + slowCalls());
    Report.line("The limiter's meters: " + meters);
  }

  private ConfigurableApplicationContext start(String prefix, boolean withContracts) {
    return Starter.application(
            redis.port(),
            TIER,
            "ratelimit.redis.key-prefix=" + prefix,
            "logging.level.dev.ratelimit=warn")
        .initializers(
            (GenericApplicationContext context) -> {
              if (withContracts) {
                context.registerBean(ContractResolver.class, () -> BillingBenchmark::contractOf);
              }
            })
        .web(WebApplicationType.NONE)
        .run();
  }

  /** No two are alike, in their limits or in their anchor. */
  private static Optional<Contract> contractOf(Caller caller) {
    int number = Integer.parseInt(caller.id().substring("key-".length()));
    return Optional.of(
        Contract.standard()
            .withLimits("plan", "20000/day, " + (1_000_000 + number) + "/month")
            .withBillingAnchor(Instant.ofEpochSecond(1_700_000_000L + number * 61L)));
  }

  private static Contender contender(
      String name, ConfigurableApplicationContext node, List<String> meters) {
    RateLimiter limiter = node.getBean(RateLimiter.class);
    List<String> keys = WORKLOAD.keyNames();
    keys.parallelStream().forEach(key -> limiter.tryAcquire("plan", key));
    return new Contender(
        name,
        key -> limiter.tryAcquire("plan", keys.get(key)).allowed(),
        () -> {
          meters.add(
              name
                  + " "
                  + node.getBean(MeterRegistry.class).getMeters().stream()
                      .filter(meter -> meter.getId().getName().startsWith("ratelimit."))
                      .count());
          Starter.finish(node);
        });
  }

  /** Redis times a call by the wall clock, so one that the system interrupts looks slow too. */
  private String slowCalls() {
    LongSummaryStatistics micros = new LongSummaryStatistics();
    long overFive = 0;
    for (Object entry : redis.commands().slowlogGet(100_000)) {
      List<?> fields = (List<?>) entry;
      // The limiter calls only scripts. The benchmark's own FLUSHALL is slow too.
      if (String.valueOf(((List<?>) fields.get(3)).get(0)).startsWith("EVAL")) {
        long took = (Long) fields.get(2);
        micros.accept(took);
        overFive += took > 5 * SLOW_MICROS ? 1 : 0;
      }
    }
    return "%d Redis calls took over 1 ms, %d over 5 ms, and the slowest %d µs."
        .formatted(micros.getCount(), overFive, Math.max(0, micros.getMax()));
  }
}
