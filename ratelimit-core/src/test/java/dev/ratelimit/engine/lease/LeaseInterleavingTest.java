package dev.ratelimit.engine.lease;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Refund;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.ManualTime;
import dev.ratelimit.testing.TestNode;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.kotlinx.lincheck.util.ExceptionResult;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.Verifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Model-checks the leases. A scenario names methods of {@link Node}: "take refund | sweep" means
 * that one thread takes and then refunds, while another sweeps.
 */
@Tag("slow")
public class LeaseInterleavingTest {

  private static final int INTERLEAVINGS = 150;
  private static final List<String> IMMUTABLE =
      Stream.of(
              Check.class,
              CheckResult.class,
              Checks.class,
              ChargeResult.class,
              LimitKey.class,
              UsageEstimate.class)
          .map(Class::getName)
          .toList();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "take | take refund",
        "refund take | expire",
        "take reply | shutDown",
        "take | sweep reply"
      })
  void aPrefetchLeaseAdmitsOnlyWhatItBoughtAndGivesBackTheRest(String scenario) {
    check(PrefetchingNode.class, scenario);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "take | take refund",
        "refund take | sweep reply",
        "take | refund refund",
        "take | shutDown reply",
        "takeForNewKey takeForNewKey | shutDown"
      })
  void aWriteBehindLeaseReportsEachPermitOnce(String scenario) {
    check(WriteBehindNode.class, scenario);
  }

  private static void check(Class<? extends Node> node, String scenario) {
    List<List<Actor>> threads =
        Arrays.stream(scenario.split(" \\| "))
            .map(thread -> Arrays.stream(thread.split(" ")).map(step -> actor(step)).toList())
            .toList();
    new ModelCheckingOptions()
        .iterations(0)
        .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), actor("validate")))
        .invocationsPerIteration(INTERLEAVINGS)
        .minimizeFailedScenario(false)
        .verifier(NothingThrown.class)
        // The search is spent on the leases, and not on collections, immutable values or the test.
        .addGuarantee(forClasses(LeaseInterleavingTest::isAtomic).allMethods().treatAsAtomic())
        .addGuarantee(forClasses(LeaseInterleavingTest::isImmutable).allMethods().ignore())
        .addGuarantee(forClasses(node.getCanonicalName()).methods("compareAfterShutdown").ignore())
        .check(node);
  }

  private static boolean isAtomic(String className) {
    return className.equals(Counts.class.getCanonicalName())
        || className.startsWith(ConcurrentHashMap.class.getName());
  }

  private static boolean isImmutable(String className) {
    return className.startsWith("dev.ratelimit.limit.")
        || className.startsWith("dev.ratelimit.policy.")
        || IMMUTABLE.contains(className);
  }

  private static Actor actor(String method) {
    return new Actor(ReflectionSupport.findMethod(Node.class, method).orElseThrow(), List.of());
  }

  /** Takes the place of the check for linearizability, since the steps return nothing. */
  public record NothingThrown(Class<?> specification) implements Verifier {
    @Override
    public boolean verifyResults(ExecutionScenario scenario, ExecutionResult results) {
      return results.getParallelResultsWithClock().stream()
          .flatMap(List::stream)
          .noneMatch(step -> step.getResult() instanceof ExceptionResult);
    }
  }

  /** Starts with one permit left of a block of four, so that the next purchase is due. */
  public static final class PrefetchingNode extends Node {
    private static final Charge CHARGE = charge("140/day", Consistency.LEASED);

    public PrefetchingNode() {
      super(CHARGE, 3, 3);
    }
  }

  /** Starts with two permits unreported, so that the next one makes a report due. */
  public static final class WriteBehindNode extends Node {
    private static final Charge CHARGE = charge("15/day", Consistency.ASYNC);

    public WriteBehindNode() {
      super(CHARGE, 1, 2);
    }
  }

  /** The leases of one node, with one key in use. */
  public abstract static class Node {
    private final Counts counts = new Counts();
    private final ManualTime time = new ManualTime();
    private final Leases leases = new Leases(counts, time, time);
    private final Charge charge;
    private final ChargeResult refundable;

    Node(Charge charge, int takesBeforeReply, int takesAfterReply) {
      this.charge = charge;
      for (int i = 0; i < takesBeforeReply; i++) {
        decide();
      }
      replyToAll();
      for (int i = 1; i < takesAfterReply; i++) {
        decide();
      }
      this.refundable = decide();
      assertThat(refundable.block()).as("the block that paid for the last request").isNotNull();
    }

    static Charge charge(String limit, Consistency consistency) {
      return new TestNode(policy("p", limit).with(consistency)).charge("p", "a", 1);
    }

    public void take() {
      decide();
    }

    public void takeForNewKey() {
      decide(new Charge(charge.allowance(), new LimitKey(LimitKey.Kind.CALLER, "new"), 1, 0));
    }

    /** Refunds the last request from before the scenario, as {@code Adjustments} does. */
    public void refund() {
      counts.addInUse(-1);
      if (!refundable.block().takeBack(1)) {
        var unused =
            refundable
                .block()
                .paymentSent()
                .thenRun(() -> counts.decideNow(Checks.refunding(refundable, 1, Refund.UNUSED)));
      }
    }

    /** Lets so much time pass that a purchase or a report is due. */
    public void sweep() {
      time.stallMillis(charge.allowance().consistency() == Consistency.LEASED ? 200 : 1_000);
    }

    /** Lets so much time pass that the lease is idle, and its blocks have expired. */
    public void expire() {
      time.stallMillis(11_000);
    }

    /** Delivers the oldest reply that waits, if there is one. */
    public void reply() {
      Runnable reply = counts.nextReply();
      if (reply != null) {
        reply.run();
      }
    }

    public void shutDown() {
      counts.closing = leases.close();
    }

    /** Only delegates, since the model checker can ignore no method that it calls itself. */
    @Validate
    public void validate() {
      compareAfterShutdown();
    }

    private void compareAfterShutdown() {
      if (counts.closing == null) {
        shutDown();
      }
      replyToAll();
      assertThat(counts.closing).isCompleted();
      assertThat(counts.stored).as("the store's count").isEqualTo(counts.inUse);
      if (charge.allowance().consistency() == Consistency.LEASED) {
        assertThat(counts.mostUnpaid).as("permits in use that were not bought").isZero();
      }
    }

    /** Asks the lease and then the store, as {@link LeaseStage} does. */
    private ChargeResult decide() {
      return decide(charge);
    }

    private ChargeResult decide(Charge charge) {
      ChargeResult result = leases.take(charge, true);
      if (result == null) {
        List<Check> checks = Checks.of(List.of(charge), AcquireOptions.SPEND);
        result = new ChargeResult(charge, counts.decideNow(checks), DecisionSource.STORE);
        leases.learn(result);
      }
      counts.addInUse(result.fits() ? 1 : 0);
      return result;
    }

    private void replyToAll() {
      for (Runnable reply; (reply = counts.nextReply()) != null; ) {
        reply.run();
      }
    }
  }

  /**
   * A store of one bucket that never refills, beside the true number of permits in use. It counts
   * at once, and its replies wait. The model checker runs each method as one step.
   */
  private static final class Counts implements Store {
    private record Reply(long bought, Runnable delivery) {}

    private final Queue<Reply> replies = new ArrayDeque<>();
    private long stored;

    /** Admitted and not refunded. */
    private long inUse;

    /** Bought by calls whose replies still wait. */
    private long unanswered;

    private long mostUnpaid;
    private CompletableFuture<Void> closing;

    void addInUse(long permits) {
      inUse += permits;
      mostUnpaid = Math.max(mostUnpaid, inUse - (stored - unanswered));
    }

    Runnable nextReply() {
      Reply reply = replies.poll();
      if (reply == null) {
        return null;
      }
      unanswered -= reply.bought;
      return reply.delivery;
    }

    List<CheckResult> decideNow(List<Check> checks) {
      Check check = checks.get(0);
      long capacity = check.counter().limit().capacity();
      if (check.action() != Check.Action.PEEK) {
        stored = Math.max(0, stored + check.cost());
        mostUnpaid = Math.max(mostUnpaid, inUse - (stored - unanswered));
      }
      return List.of(new CheckResult(0, capacity - stored, stored * 86_400_000_000L / capacity, 1));
    }

    @Override
    public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
      if (checks.get(0).limitKey().equals(LimitKey.EVERYONE)) {
        long allButThisNode = Leases.nodeLimit().capacity() - 1;
        return CompletableFuture.completedFuture(List.of(new CheckResult(0, allButThisNode, 0, 1)));
      }
      if (closing != null && closing.isDone()) {
        return CompletableFuture.failedFuture(StoreException.CIRCUIT_OPEN);
      }
      List<CheckResult> results = decideNow(checks);
      CompletableFuture<List<CheckResult>> reply = new CompletableFuture<>();
      long bought = checks.get(0).action() == Check.Action.SPEND ? checks.get(0).cost() : 0;
      unanswered += bought;
      replies.add(new Reply(bought, () -> reply.complete(results)));
      return reply;
    }

    @Override
    public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
      throw new UnsupportedOperationException();
    }

    @Override
    public SharedRecords sharedRecords() {
      throw new UnsupportedOperationException();
    }
  }
}
