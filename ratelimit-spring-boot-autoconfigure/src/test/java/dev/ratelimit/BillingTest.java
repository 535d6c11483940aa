package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Contexts;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** Contracts, usage and the admin's Java API, on two nodes. */
@Stack.Both
class BillingTest {

  private static final String SETTINGS =
      """
      ratelimit:
        tiers:
          free: 3/hour
          pro: 100/hour, 2/month soft, 5/month
        api-keys:
          acme: { key: acme-key, tier: pro, billing-anchor: 2026-03-17 }
          precise: { key: precise-key, tier: pro, billing-anchor: "2026-03-17T09:30:00Z" }
        usage-path: /rate-limit
        redis.sync-interval: 50ms
        policies:
          plan: { warn-at: "50%, 100%" }
          usage-path: { limits: 20/hour }
          logins: { paths: POST /login, key: ip, limits: 9/hour }
      management:
        endpoints.web.exposure.include: ratelimit
      """;

  private static final Map<String, String> TIERS = new ConcurrentHashMap<>();
  private static final Map<String, Contract> CONTRACTS = new ConcurrentHashMap<>();
  private static final Queue<RateLimitEvent.QuotaNearlyUsed> WARNINGS =
      new ConcurrentLinkedQueue<>();
  private static volatile boolean databaseIsDown;

  private static App here;
  private static App there;

  /**
   * Each key is its owner's id. The resolvers need the admin, as a service that changes plans
   * would.
   */
  static class Database {

    @Bean
    ApiKeyResolver keys(RateLimitAdmin unused) {
      return key -> read(TIERS, key).map(tier -> new Caller(key, tier));
    }

    @Bean
    ContractResolver contracts(RateLimitAdmin unused) {
      return caller -> read(CONTRACTS, caller.id());
    }

    @EventListener
    void warned(RateLimitEvent.QuotaNearlyUsed warning) {
      WARNINGS.add(warning);
    }

    private static <T> Optional<T> read(Map<String, T> table, String id) {
      if (databaseIsDown || id.equals("unreadable")) {
        throw new IllegalStateException("The database is down");
      }
      return Optional.ofNullable(table.get(id));
    }
  }

  static class Service {
    @RateLimited(key = "#caller")
    void chargeTo(Caller caller) {}
  }

  @BeforeAll
  static void start() {
    String prefix = RedisServer.freshPrefix();
    here =
        App.onRedis(
            RedisServer.shared().port(),
            prefix,
            SETTINGS,
            Database.class,
            Service.class,
            App.Anything.class);
    there =
        App.onRedis(
            RedisServer.shared().port(),
            prefix,
            SETTINGS,
            Database.class,
            Service.class,
            App.Anything.class);
  }

  @AfterAll
  static void stop() {
    here.close();
    there.close();
  }

  @AfterEach
  void repairTheDatabase() {
    databaseIsDown = false;
  }

  @Test
  void aCustomerAndSupportSeeTheSameOverageAndBillingDate() {
    assertThat(here.statuses(6, "/api", key("acme-key")))
        .containsExactly(200, 200, 200, 200, 200, 429);

    App.Reply own = there.send("/rate-limit", key("acme-key"));
    Map<String, Object> soft = JsonPath.read(own.body(), "$.limits[1]");
    assertThat(own.header("Cache-Control")).isEqualTo("no-store");
    assertThat(own.body())
        .startsWith("{\"caller\":\"acme\",\"tier\":\"pro\",\"estimated\":false,")
        .doesNotContain("logins", "usage-path");
    assertThat(soft)
        .containsAllEntriesOf(
            Map.of(
                "policy",
                "plan",
                "limit",
                "2/month soft",
                "allowance",
                2,
                "used",
                5,
                "remaining",
                0,
                "overage",
                3));
    assertThat(soft.get("resetsAt")).asString().endsWith("-17T00:00:00Z");
    assertThat(
            JsonPath.<Object>read(there.send("/actuator/ratelimit?key=acme").body(), "$.limits[1]"))
        .isEqualTo(soft);
    assertThat(admin(there).usage("acme").limits().get(1).overage()).isEqualTo(3);
    await()
        .untilAsserted(
            () ->
                assertThat(WARNINGS)
                    .filteredOn(warning -> warning.key().equals("caller:acme"))
                    .hasSize(4));
  }

  @Test
  void anAnchorInTheSettingsMayBeAnInstant() {
    assertThat(admin(here).usage("precise").limits().get(1).resetsAt())
        .asString()
        .endsWith("-17T09:30:00Z");
  }

  @Test
  void theUsagePathSpendsNoAllowanceShowsNobodyElseAndIsLimited() {
    TIERS.put("curious", "free");

    assertThat(here.send("/rate-limit?key=acme", key("curious")).body())
        .contains("curious")
        .doesNotContain("acme");
    assertThat(here.send("/rate-limit", App.basic("acme", "secret")).body())
        .contains("\"user:acme\"", "\"free\"");
    assertThat(here.statuses(20, "/rate-limit", key("curious")))
        .containsOnlyOnce(429)
        .endsWith(429);
    assertThat(here.send("/api", key("curious")).remaining()).isEqualTo(2);
  }

  @Test
  void aContractAppliesToRequestsAnnotationsAndCodeButNotToAUserOfThatName() {
    TIERS.put("bespoke", "pro");
    CONTRACTS.put("bespoke", Contract.standard().withLimits("plan", "40/month"));
    Caller caller = new Caller("bespoke", "pro");

    assertThat(here.send("/api", key("bespoke")).remaining()).isEqualTo(39);
    there.bean(Service.class).chargeTo(caller);
    assertThat(here.limiter().tryAcquire("plan", caller).remaining()).isEqualTo(37);
    assertThat(there.bean(ReactiveRateLimiter.class).tryAcquire("plan", caller).block().remaining())
        .isEqualTo(36);
    assertThat(here.send("/api", App.basic("bespoke", "secret")).limit()).isEqualTo(3);

    admin(here).reset("plan", caller);
    assertThat(admin(there).usage(caller).limits())
        .singleElement()
        .extracting(Usage.LimitUsage::used)
        .isEqualTo(0L);
  }

  @Test
  void aRefreshAppliesANewTierAndContractOnEveryNode() {
    TIERS.put("growing", "free");
    assertThat(there.send("/api", key("growing")).limit()).isEqualTo(3);

    TIERS.put("growing", "pro");
    CONTRACTS.put("growing", Contract.standard().withLimits("plan", "7000/hour"));
    assertThat(there.send("/api", key("growing")).limit()).isEqualTo(3);
    admin(here).refresh("growing");

    await().until(() -> there.send("/api", key("growing")).limit() == 7000);
  }

  @Test
  void aRefreshInATransactionWaitsForItsEnd() {
    TIERS.put("committed", "free");
    here.send("/api", key("committed"));
    TIERS.put("committed", "pro");

    TransactionSynchronizationManager.initSynchronization();
    admin(here).refresh("committed");
    List<TransactionSynchronization> waiting =
        TransactionSynchronizationManager.getSynchronizations();
    TransactionSynchronizationManager.clearSynchronization();
    assertThat(here.send("/api", key("committed")).limit()).isEqualTo(3);
    TransactionSynchronizationUtils.invokeAfterCompletion(
        waiting, TransactionSynchronization.STATUS_COMMITTED);

    assertThat(here.send("/api", key("committed")).limit()).isEqualTo(5);
  }

  @Test
  void aFailingDatabaseLeavesAKnownCustomerOnTheirContractEvenAfterARefresh() {
    TIERS.put("known", "pro");
    CONTRACTS.put("known", Contract.standard().withLimits("plan", "50/hour"));
    here.send("/api", key("known"));

    databaseIsDown = true;
    admin(here).refresh("known");

    assertThat(here.send("/api", key("known")).limit()).isEqualTo(50);
  }

  @Test
  void aContractOutlastsAChangeOfTierDuringAFaultAndItsUsageIsThenAnEstimate() {
    CONTRACTS.put("moving", Contract.standard().withLimits("plan", "60/month"));
    here.limiter().tryAcquire("plan", new Caller("moving", "pro"));

    databaseIsDown = true;
    admin(here).refresh("moving");

    assertThat(here.limiter().tryAcquire("plan", new Caller("moving", "free")).remaining())
        .isEqualTo(58);
    Usage usage = admin(here).usage(new Caller("moving", "free"));
    assertThat(usage.estimated()).isTrue();
    assertThat(usage.limits().get(0).previous()).isNull();
  }

  @Test
  void oneCallersFailingLookupsLeaveTheOthersTheirContracts() {
    CONTRACTS.put("healthy", Contract.standard().withLimits("plan", "70/month"));

    IntStream.range(0, 100).forEach(i -> there.limiter().peek("plan", "unreadable"));

    assertThat(there.limiter().peek("plan", "healthy").limit()).isEqualTo(70);
  }

  @Test
  void aRefreshDuringAnOutageIsSentAfterwards() {
    String yaml =
        "ratelimit: { tiers: { free: 3/hour, pro: 9/hour }, api-key-cache-ttl: 1h, redis: { sync-interval: 50ms, timeout: 1s } }";
    TIERS.put("patient", "free");
    try (RedisServer redis = RedisServer.process();
        App cutOff = App.onRedis(redis.port(), "outage", yaml, Database.class);
        App other = App.onRedis(redis.port(), "outage", yaml, Database.class, App.Anything.class)) {
      other.send("/api", key("patient"));
      TIERS.put("patient", "pro");

      redis.commands().configSet("min-replicas-to-write", "1");
      admin(cutOff).refresh("patient");
      redis.commands().configSet("min-replicas-to-write", "0");

      await().until(() -> other.send("/api", key("patient")).limit() == 9);
    }
  }

  @Test
  void contractsAddNoMetersAndABadOneFallsBackToTheTier() {
    MeterRegistry meters = here.bean(MeterRegistry.class);
    long before = limiterMeters(meters);
    for (int i = 1; i <= 300; i++) {
      CONTRACTS.put("many-" + i, Contract.standard().withLimits("plan", i + "/month"));
      assertThat(here.limiter().tryAcquire("plan", new Caller("many-" + i, "pro")).limit())
          .isEqualTo(i);
    }
    CONTRACTS.put("typo", Contract.standard().withLimits("plan", "lots"));

    assertThat(here.limiter().tryAcquire("plan", new Caller("typo", "free")).limit()).isEqualTo(3);
    assertThat(meters.get("ratelimit.contracts.invalid").functionCounter().count()).isPositive();
    assertThat(limiterMeters(meters)).isEqualTo(before);
  }

  @Test
  void theAdminSetsListsAndRemovesOverrides() {
    RateLimitAdmin admin = admin(here);
    admin.override(
        "plan",
        "caller:trial",
        LimitOverride.ofLimits("50/hour").withTtl(Duration.ofDays(7)).withReason("Trial"));

    await().until(() -> there.limiter().peek("plan", "trial").limit() == 50);
    assertThat(admin.overrides())
        .singleElement()
        .satisfies(
            active -> {
              assertThat(active.key()).isEqualTo("caller:trial");
              assertThat(active.override().reason()).isEqualTo("Trial");
              assertThat(active.override().ttl()).isBetween(Duration.ofDays(6), Duration.ofDays(8));
            });
    assertThat(admin.removeOverride("plan", "caller:trial")).isTrue();
    assertThat(admin.removeOverride("plan", "caller:trial")).isFalse();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> admin.override("plan", "caller:trial", LimitOverride.ofTier("gold")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "api-keys.a.billing-anchor=17.03.2026 | such as 2026-03-17",
        "usage-path=usage/** | such as /rate-limit",
        "policies.plan.warn-at=0.8 | % sign"
      })
  void aWrongSettingStopsStartUp(String setting, String fix) {
    assertThat(
            Contexts.startUpError(
                Contexts.with()
                    .withPropertyValues(
                        "ratelimit.tiers.free=1/month",
                        "ratelimit.api-keys.a.key=k",
                        "ratelimit." + setting)))
        .contains(fix);
  }

  private static long limiterMeters(MeterRegistry meters) {
    return meters.getMeters().stream()
        .filter(
            meter ->
                meter.getId().getName().startsWith("ratelimit.")
                    && !"override".equals(meter.getId().getTag("tier")))
        .count();
  }

  private static RateLimitAdmin admin(App node) {
    return node.bean(RateLimitAdmin.class);
  }

  private static String[] key(String key) {
    return new String[] {"X-API-Key", key};
  }
}
