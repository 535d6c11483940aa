package dev.ratelimit.store;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Parse;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A store on a clock that the test moves, and short ways to ask it. */
public abstract class StoreFixture {

  protected static final LimitKey ACME = new LimitKey(LimitKey.Kind.CALLER, "acme");

  protected final FakeClock clock = new FakeClock();
  protected Store store;

  private final AtomicLong permitIds = new AtomicLong();

  protected abstract Store newStore(MicroClock clock);

  @BeforeEach
  void open() {
    store = newStore(clock);
  }

  @AfterEach
  void close() {
    store.close();
  }

  protected CheckResult spend(Limit limit, long cost) {
    return ask(
        limit,
        Check.Action.SPEND,
        cost,
        limit instanceof Concurrency ? permitIds.incrementAndGet() : CheckResult.NEVER);
  }

  protected CheckResult adjust(Limit limit, long cost, CheckResult charge) {
    return ask(limit, Check.Action.ADJUST, cost, charge.receipt());
  }

  protected CheckResult ask(Limit limit, Check.Action action, long cost, long token) {
    return store
        .decide(List.of(new Check(new Counter("test", limit), ACME, action, cost, token)))
        .join()
        .get(0);
  }

  protected List<CheckResult> decide(String limits, long cost) {
    return decide(Algorithm.TOKEN_BUCKET, limits, cost);
  }

  protected List<CheckResult> decide(Algorithm algorithm, String limits, long cost) {
    return store.decide(checks(algorithm, limits, cost)).join();
  }

  protected long passing(int requests, String limits) {
    return passing(requests, checks(limits, 1));
  }

  protected long passing(int requests, Algorithm algorithm, String limits) {
    return passing(requests, checks(algorithm, limits, 1));
  }

  protected long passing(int requests, List<Check> checks) {
    return Stream.generate(() -> store.decide(checks)).limit(requests).toList().stream()
        .filter(answer -> answer.join().stream().allMatch(CheckResult::fits))
        .count();
  }

  protected static List<Check> checks(String limits, long cost) {
    return checks(Algorithm.TOKEN_BUCKET, limits, cost);
  }

  protected static List<Check> checks(Algorithm algorithm, String limits, long cost) {
    return Parse.limits(algorithm, limits).stream()
        .map(limit -> new Check(new Counter("test", limit), ACME, cost))
        .toList();
  }
}
