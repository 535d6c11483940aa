package dev.ratelimit.admin.events;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.RateLimitEvent.QuotaNearlyUsed;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.testing.Customer;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarningThresholdsTest {

  private final Customer acme = new Customer(policy("p", "100/month").warnAt("50%, 80%"));

  @Test
  void eachThresholdOfEachWrittenQuotaFiresOnceAndOnlySoftOnesAboveAHundred() {
    Customer both = new Customer(policy("p", "100/month soft, 200/month").warnAt("80%, 120%"));
    IntStream.range(0, 199).forEach(i -> both.spend(1));
    both.hold(1).settle(100).join();
    assertThat(both.warnings())
        .extracting(QuotaNearlyUsed::limit, QuotaNearlyUsed::threshold)
        .containsExactly(tuple(100L, 80.0), tuple(100L, 120.0), tuple(200L, 80.0));
  }

  @Test
  void anotherRequestDoesNotWarnOfAnEstimateThatIsStillOpen() {
    Reservation estimate = acme.hold(85);
    acme.spend(1);
    estimate.settle(1).join();
    assertThat(acme.warnings()).isEmpty();
  }

  @Test
  void aWarningThatWaitedComesWhenTheEstimateTurnsOutTrue() {
    Reservation estimate = acme.hold(30);
    acme.spend(25);
    assertThat(acme.warnings()).isEmpty();
    estimate.release().join();
    assertThat(acme.warnings()).hasSize(1);
  }

  @Test
  void anAnchorThatLengthensThePeriodRepeatsNoWarning() {
    acme.spend(80);
    acme.skipTo("2026-03-20T00:00:00Z");
    acme.anchorAt("2026-03-17").spend(1);
    acme.skipTo("2026-04-10T00:00:00Z");
    acme.spend(1);
    assertThat(acme.warnings()).hasSize(2);
  }

  @Test
  void anAnchorThatShortensThePeriodLosesNoWarningOfTheNext() {
    acme.spend(80);
    acme.anchorAt("2026-03-17").spend(1);
    acme.skipTo("2026-03-17T00:00:00Z");
    acme.spend(80);
    assertThat(acme.warnings()).hasSize(4);
  }

  @Test
  void aWarningThatAnOlderVersionHasClaimedIsNotRepeated() {
    Counter claim =
        new Counter(
            "p|1|calendar/MONTH|warning/100",
            new CalendarQuota(1, CalendarQuota.Unit.MONTH, ZoneOffset.UTC));
    acme.node.store.decide(List.of(new Check(claim, Customer.KEY, 1))).join();
    acme.spend(80);
    assertThat(acme.warnings()).extracting(QuotaNearlyUsed::threshold).containsExactly(50.0);
  }
}
