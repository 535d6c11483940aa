package dev.ratelimit.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.LimitOverride;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.Usage;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;

/** Follows docs/guides/billing.md. */
class BillingGuideTest {

  private static final GuideText GUIDE = GuideText.of("guides/billing.md");
  private static final String[] ACME = {"X-API-Key", "acme-key"};

  record Customer(String id, String plan, @Nullable String limits, LocalDate subscribedAt) {}

  static class Customers {
    private final Map<String, Customer> rows = new ConcurrentHashMap<>();

    void add(String id, String plan, @Nullable String limits) {
      rows.put(id, new Customer(id, plan, limits, LocalDate.parse("2026-03-09")));
    }

    void setPlan(String id, String plan) {
      add(id, plan, null);
    }

    Optional<Customer> find(String id) {
      return Optional.ofNullable(rows.get(id));
    }

    Optional<Customer> findByApiKey(String key) {
      return find(key.replace("-key", ""));
    }
  }

  static class Mailer {
    final List<String> sent = new CopyOnWriteArrayList<>();

    void sendQuotaWarning(String key, String policy, double percent) {
      sent.add(key + " " + policy + " " + percent);
    }
  }

  static class Invoices {
    final Map<String, Long> overages = new HashMap<>();

    void addOnce(String id, String policy, Instant periodEnd, long overage) {
      overages.putIfAbsent(id + " " + policy + " " + periodEnd, overage);
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class Billing {
    private final Mailer mailer;

    Billing(Mailer mailer) {
      this.mailer = mailer;
    }

    @Bean
    ApiKeyResolver apiKeys(Customers customers) {
      return key -> customers.findByApiKey(key).map(c -> new Caller(c.id(), c.plan()));
    }

    @Bean
    ContractResolver contracts(Customers customers) {
      return caller ->
          customers
              .find(caller.id())
              .map(
                  c ->
                      Contract.standard()
                          .withLimits("plan", c.limits())
                          .withBillingAnchor(c.subscribedAt()));
    }

    @EventListener
    void warn(RateLimitEvent.QuotaNearlyUsed event) {
      mailer.sendQuotaWarning(event.key(), event.policy(), event.threshold());
    }
  }

  @AutoClose
  private final App app =
      App.start(
          GUIDE.settings(),
          App.FrozenTime.class,
          App.Anything.class,
          Customers.class,
          Mailer.class,
          Billing.class);

  private final FakeClock clock = app.bean(FakeClock.class);
  private final RateLimitAdmin admin = app.bean(RateLimitAdmin.class);
  private final Customers customers = app.bean(Customers.class);
  private final Invoices invoices = new Invoices();

  void invoice(String id, String tier, long included) {
    admin.usage(new Caller(id, tier)).limits().stream()
        .filter(limit -> limit.policy().equals("plan") && limit.limit().contains("/month"))
        .map(Usage.LimitUsage::previous)
        .filter(month -> month != null && month.used() > included)
        .findFirst()
        .ifPresent(month -> invoices.addOnce(id, "plan", month.endedAt(), month.used() - included));
  }

  @BeforeEach
  void setTheDate() {
    clock.set(Instant.parse("2027-01-04T12:00:00Z"));
  }

  @Test
  void aCustomerSeesTheUsageThatTheGuideShows() {
    app.send("/api/orders", ACME);

    GUIDE.assertShowsJson(app.send("/rate-limit", ACME).body());
  }

  @Test
  void overageIsServedWarnedOfAndInvoiced() {
    try (Permit permit = app.limiter().acquire("plan", new Caller("acme", "pro"), 1)) {
      permit.settle(1_000_249);
    }
    clock.advance(Duration.ofDays(1));
    assertThat(app.send("/api/orders", ACME).status()).isEqualTo(200);
    await()
        .untilAsserted(
            () ->
                assertThat(app.bean(Mailer.class).sent)
                    .containsExactly("caller:acme plan 80.0", "caller:acme plan 100.0"));

    clock.set(Instant.parse("2027-01-17T00:10:00Z"));
    invoice("acme", "pro", 1_000_000);
    assertThat(invoices.overages).isEqualTo(Map.of("acme plan 2027-01-17T00:00:00Z", 250L));
  }

  @Test
  void theHardQuotaHasItsOwnWarning() {
    try (Permit permit = app.limiter().acquire("plan", new Caller("acme", "pro"), 1)) {
      permit.settle(4_000_000);
    }
    await()
        .untilAsserted(
            () ->
                assertThat(app.bean(Mailer.class).sent)
                    .containsExactlyInAnyOrder(
                        "caller:acme plan 80.0",
                        "caller:acme plan 100.0",
                        "caller:acme plan 80.0"));
  }

  @Test
  void aContractHasItsOwnLimitsAndBillingDay() {
    customers.add("cycles", "free", "2/month");
    assertThat(app.statuses(3, "/api/orders", "X-API-Key", "cycles-key"))
        .containsExactly(200, 200, 429);

    clock.set(Instant.parse("2027-01-09T00:00:00Z"));
    assertThat(app.send("/api/orders", "X-API-Key", "cycles-key").status()).isEqualTo(200);
  }

  @Test
  void anUpgradeAppliesAfterARefresh() {
    String id = "bakery";
    customers.add(id, "free", null);
    assertThat(app.send("/api/orders", "X-API-Key", "bakery-key").limit()).isEqualTo(100);

    customers.setPlan(id, "pro");
    admin.refresh(id);

    assertThat(app.send("/api/orders", "X-API-Key", "bakery-key").limit()).isEqualTo(2000);
  }

  @Test
  void anOverrideRaisesTheRateAndKeepsTheQuotas() {
    admin.override(
        "plan",
        "caller:acme",
        LimitOverride.ofLimits("5000/min").withTtl(Duration.ofDays(7)).withReason("Launch week"));

    assertThat(admin.usage("acme").limits())
        .extracting(Usage.LimitUsage::limit)
        .containsExactly("5000/min", "1000000/month soft", "5000000/month");
  }
}
