package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.context.request.RequestContextHolder;

/** A resolver in trouble, or under a flood, on a server with few threads. */
class ApiKeyResolverTest {
  private static final long ANONYMOUS = 100_000;
  private static final long PRO = 900_000;
  private static final Duration PAST_THE_TTL = Duration.ofSeconds(61);

  /** Keys that start with {@code valid} have an owner until they are revoked. */
  static class Database implements ApiKeyResolver {
    final AtomicInteger lookups = new AtomicInteger();
    final AtomicInteger inside = new AtomicInteger();
    final AtomicInteger mostInside = new AtomicInteger();
    final Set<String> revoked = ConcurrentHashMap.newKeySet();
    volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    volatile boolean broken;

    @Override
    public Optional<Caller> resolve(String key) {
      // Throws unless this is the request's own thread.
      RequestContextHolder.currentRequestAttributes();
      boolean valid = key.startsWith("valid") && !revoked.contains(key);
      CompletableFuture<Void> myGate = gate;
      lookups.incrementAndGet();
      mostInside.accumulateAndGet(inside.incrementAndGet(), Math::max);
      myGate.join();
      inside.decrementAndGet();
      if (broken) {
        throw new IllegalStateException("no connection for " + key);
      }
      return valid ? Optional.of(new Caller("id-" + key.hashCode(), "pro")) : Optional.empty();
    }
  }

  @AutoClose
  private final App app =
      App.start(
          """
      server.tomcat.threads: { max: 4, min-spare: 1 }
      ratelimit:
        tiers: { anonymous: 100000/day, free: 1/day, pro: 900000/day }
        trusted-proxies: 127.0.0.1
      """,
          App.FrozenTime.class,
          App.Anything.class,
          Database.class);

  private final Database database = app.bean(Database.class);
  private final FakeClock clock = app.bean(FakeClock.class);
  private final CompletableFuture<Void> hang = new CompletableFuture<>();

  @AutoClose("shutdownNow")
  private final ExecutorService clients = Executors.newCachedThreadPool();

  @AfterEach
  void endTheHang() {
    hang.complete(null);
  }

  @Test
  void aColdStartWithManyKeysDemotesNobody() {
    database.gate = hang;
    List<CompletableFuture<Long>> customers = inBackground(150, "valid-");
    await().until(() -> database.inside.get() == 5);
    hang.complete(null);
    assertThat(customers).extracting(CompletableFuture::join).containsOnly(PRO);
    assertThat(database.mostInside).hasValue(5);
    assertThat(database.lookups).hasValue(150);
  }

  @Test
  void aHangHoldsOnlyItsOwnRequestsAndHeals() {
    limitOf("valid-known");
    clock.advance(PAST_THE_TTL);
    database.gate = hang;
    List<CompletableFuture<Long>> strangers = inBackground(40, "new-");
    CompletableFuture<Long> refresher =
        CompletableFuture.supplyAsync(() -> limitOf("valid-known"), clients);
    await().until(() -> database.inside.get() == 6);
    assertThat(app.send("/").limit()).isEqualTo(ANONYMOUS);
    assertThat(limitOf("valid-known")).isEqualTo(PRO);
    await()
        .atMost(Duration.ofSeconds(25))
        .until(() -> strangers.stream().filter(CompletableFuture::isDone).count() == 35);
    assertThat(database.mostInside).hasValue(6);

    database.gate = CompletableFuture.completedFuture(null);
    database.revoked.add("valid-known");
    clock.advance(Duration.ofSeconds(30));
    assertThat(limitOf("valid-new")).isEqualTo(PRO);
    assertThat(limitOf("valid-known")).isEqualTo(ANONYMOUS);
    hang.complete(null);
    refresher.join();
    assertThat(limitOf("valid-known")).as("after the overdue answer").isEqualTo(ANONYMOUS);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aKnownCustomerKeepsItsPlanThroughFailuresForAWhile(CapturedOutput log) {
    limitOf("valid-s3cret");
    database.broken = true;
    clock.advance(PAST_THE_TTL);
    assertThat(Stream.generate(() -> limitOf("valid-s3cret")).limit(10)).containsOnly(PRO);
    assertThat(database.lookups).hasValue(2);
    clock.advance(Duration.ofDays(2));
    assertThat(limitOf("valid-s3cret")).isEqualTo(PRO);
    database.broken = false;
    clock.advance(Duration.ofSeconds(1));
    assertThat(limitOf("valid-s3cret")).isEqualTo(PRO);
    assertThat(log.getAll()).containsOnlyOnce("ApiKeyResolver threw").doesNotContain("s3cret");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneAddressGetsFewFruitlessLookups(boolean broken) {
    database.broken = broken;
    assertThat(Concurrently.run(200, 8, i -> limitOf("invented-" + i))).containsOnly(ANONYMOUS);
    assertThat(database.lookups).hasValueBetween(60, 64);
    database.broken = false;
    assertThat(limitOf("valid-elsewhere", "198.51.100.1")).isEqualTo(PRO);
    clock.advance(Duration.ofSeconds(5));
    assertThat(limitOf("valid-here")).isEqualTo(PRO);
  }

  @Test
  void aFloodFromManyAddressesLeavesRoomForANewCustomer() {
    Concurrently.run(400, 8, i -> limitOf("invented-" + i, "203.0.113." + i % 50));
    assertThat(database.lookups).hasValueBetween(140, 155);
    assertThat(limitOf("valid-new", "198.51.100.1")).isEqualTo(PRO);
  }

  @Test
  void aFloodFromEverNewAddressesIsBoundedAndSavesNoRevokedKey() {
    limitOf("valid-kept");
    limitOf("valid-revoked");
    database.revoked.add("valid-revoked");
    assertThat(limitOf("valid-revoked")).isEqualTo(PRO);
    clock.advance(PAST_THE_TTL);
    Concurrently.run(300, 8, i -> limitOf("invented-" + i, "2001:db8:" + i + "::1"));
    assertThat(database.lookups).hasValueBetween(102, 106);
    assertThat(limitOf("valid-kept")).isEqualTo(PRO);
    assertThat(limitOf("valid-revoked")).isEqualTo(ANONYMOUS);
  }

  @Test
  void anAbsurdlyLongKeyIsNotLookedUp() {
    assertThat(limitOf("valid" + "x".repeat(2_044))).isEqualTo(ANONYMOUS);
    assertThat(database.lookups).hasValue(0);
    assertThat(limitOf("valid" + "x".repeat(2_043))).isEqualTo(PRO);
  }

  private List<CompletableFuture<Long>> inBackground(int count, String prefix) {
    return IntStream.range(0, count)
        .mapToObj(i -> CompletableFuture.supplyAsync(() -> limitOf(prefix + i), clients))
        .toList();
  }

  private long limitOf(String key) {
    return limitOf(key, "192.0.2.1");
  }

  private long limitOf(String key, String address) {
    return app.send("/", "X-API-Key", key, "X-Forwarded-For", address).limit();
  }
}
