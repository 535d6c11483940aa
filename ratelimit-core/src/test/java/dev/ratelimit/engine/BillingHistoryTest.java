package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Contract;
import dev.ratelimit.RateLimitEvent.QuotaNearlyUsed;
import dev.ratelimit.Usage;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.testing.Customer;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs random histories of one customer on three nodes, against a ledger of what was served. */
class BillingHistoryTest {

  private static final List<Double> THRESHOLDS = List.of(50.0, 80.0, 150.0);
  private static final long SOFT_QUOTA = 1_000;

  private static final class Period {
    long served;

    /** The most that was served at a moment when every node had settled and reported all. */
    long settled;
  }

  private record InFlight(Reservation reservation, Period period, long estimate) {}

  private final List<Customer> nodes = new ArrayList<>();
  private final List<InFlight> inFlight = new ArrayList<>();
  private final int[] warningsSeen = new int[3];
  private Random random;
  private Period present = new Period();
  private Period closed = new Period();
  private Instant closedAt = Instant.parse("2026-03-01T00:00:00Z");
  private Instant endsAt = Instant.parse("2026-04-01T00:00:00Z");
  private Contract contract = Contract.standard();
  private String tier = "free";
  private int anchorDay = 1;
  private boolean outage;

  static Stream<Arguments> histories() {
    return Stream.of(Consistency.values())
        .flatMap(mode -> LongStream.range(0, 25).mapToObj(seed -> Arguments.of(mode, seed)));
  }

  @ParameterizedTest
  @MethodSource("histories")
  void eachPeriodsUseIsWhatWasServedAndEachThresholdFiresOnce(Consistency mode, long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
    TestPolicy plan =
        policy("p", "900/hour, 1000/month soft, 1800/month")
            .pro("9000/hour, 1000/month soft")
            .warnAt("50%, 80%, 150%")
            .with(mode);
    nodes.add(new Customer(plan));
    nodes.add(new Customer(new TestNode(any().node, plan)));
    nodes.add(new Customer(new TestNode(any().node, plan)));
    for (int month = 0; month < 4; month++) {
      // A period with no use at all is not closed by a move, so each has some.
      spend(1);
      steps(40);
      finish(closed);
      checkBooks();
      any().skipTo(endsAt.minusSeconds(60));
      steps(10);
      endPeriod();
    }
    checkBooks();
  }

  private void steps(int count) {
    for (int i = 0; i < count; i++) {
      any().node.time.advanceMillis(random.nextInt(50));
      switch (random.nextInt(16)) {
        case 0, 1, 2 -> hold(random.nextInt(100));
        case 3, 4 -> finishOne();
        case 5 -> changePlan();
        case 6 -> override();
        case 7 -> moveAnchor();
        case 8 -> toggleOutage();
        case 9 -> skipAhead();
        case 10, 11 -> IntStream.range(0, 20).forEach(request -> spend(1));
        default -> spend(1 + random.nextInt(60));
      }
    }
  }

  private void spend(long cost) {
    present.served += any().spend(cost).allowed() ? cost : 0;
  }

  private void hold(long estimate) {
    Reservation reservation = any().hold(estimate);
    if (reservation.allowed()) {
      present.served += estimate;
      inFlight.add(new InFlight(reservation, present, estimate));
    }
  }

  private void finishOne() {
    if (!inFlight.isEmpty()) {
      finish(inFlight.get(random.nextInt(inFlight.size())));
    }
  }

  private void finish(Period period) {
    inFlight.stream()
        .filter(request -> request.period.equals(period))
        .toList()
        .forEach(this::finish);
  }

  private void finish(InFlight request) {
    inFlight.remove(request);
    long cost = random.nextInt(3) == 0 ? 0 : random.nextInt(200);
    (cost == 0 ? request.reservation.cancel() : request.reservation.settle(cost)).join();
    request.period.served += cost - request.estimate;
  }

  private void changePlan() {
    tier = random.nextBoolean() ? "free" : "pro";
    contract =
        contract.withLimits("p", random.nextBoolean() ? null : "1000/month soft, 2500/month");
    nodes.forEach(node -> node.sign(tier, contract));
  }

  private void override() {
    if (!outage) {
      any().override("", List.of("unlimited", "5000/hour", "200/min").get(random.nextInt(3)));
      nodes.forEach(node -> node.node.engine.admin().overrides().sync());
    }
  }

  private void moveAnchor() {
    if (!outage && any().now().isBefore(endsAt.minusSeconds(120))) {
      returnLeases();
      finish(closed);
      anchorDay = 1 + random.nextInt(31);
      contract = contract.withBillingAnchor(LocalDate.of(2026, 1, anchorDay));
      nodes.forEach(node -> node.sign(tier, contract));
      endsAt = nextEnd();
      assertThat(any().quota().resetsAt()).isEqualTo(endsAt);
    }
  }

  private void toggleOutage() {
    outage = !outage;
    if (outage) {
      any().loseRedis();
    } else {
      any().regainRedis();
    }
  }

  private void skipAhead() {
    long hoursLeft = Duration.between(any().now(), endsAt).toHours();
    if (hoursLeft > 2 && !outage) {
      returnLeases();
      finish(closed);
      any().skipTo(any().now().plus(Duration.ofHours(random.nextLong(hoursLeft / 2))));
    }
  }

  /** Requests, leases and an outage may all span the end. */
  private void endPeriod() {
    any().skipTo(endsAt.minusMillis(200));
    spend(2);
    List<Double> fired = new ArrayList<>();
    any().node.time.advanceMillis(199);
    for (int i = 0; i < nodes.size(); i++) {
      List<QuotaNearlyUsed> all = nodes.get(i).warnings();
      all.stream()
          .skip(warningsSeen[i])
          .filter(event -> event.limit() == SOFT_QUOTA)
          .forEach(event -> fired.add(event.threshold()));
      warningsSeen[i] = all.size();
    }
    assertThat(fired)
        .doesNotHaveDuplicates()
        .containsAll(
            THRESHOLDS.stream()
                .filter(percent -> percent * SOFT_QUOTA <= 100.0 * present.settled)
                .toList());
    any().node.time.advanceMillis(1);
    closed = present;
    closedAt = endsAt;
    present = new Period();
    endsAt = nextEnd();
  }

  private void checkBooks() {
    if (outage) {
      toggleOutage();
    }
    finish(present);
    returnLeases();
    Usage.LimitUsage quota = any().quota();
    assertThat(quota.used()).isEqualTo(present.served);
    assertThat(quota.previous()).isEqualTo(new Usage.ClosedPeriod(closed.served, closedAt));
    assertThat(quota.resetsAt()).isEqualTo(endsAt);
    // A threshold that was crossed in an outage is noticed by the next request that Redis counts.
    Reservation next = any().hold(0);
    next.settle(0).join();
    present.settled = next.allowed() ? present.served : 0;
  }

  private void returnLeases() {
    any().node.time.advanceMillis(2_500);
  }

  private Instant nextEnd() {
    LocalDate day = LocalDate.ofInstant(any().now(), ZoneOffset.UTC).plusDays(1);
    while (day.getDayOfMonth() != Math.min(anchorDay, day.lengthOfMonth())) {
      day = day.plusDays(1);
    }
    return day.atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  private Customer any() {
    return nodes.get(random.nextInt(nodes.size()));
  }
}
