package dev.ratelimit.store.redis.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.redis.connection.MinRttTracker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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
 * Model-checks the batcher with a Redis that is near. A scenario names methods of {@link Node}:
 * "submitA submitA | end" means that one thread submits twice, while another ends a call.
 */
@Tag("slow")
public class BatcherInterleavingTest {

  private static final int INTERLEAVINGS = 400;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "submitA submitA | submitB submitB",
        "submitA submitA | end end",
        "submitA end submitA | submitB end",
        "submitA submitA | submitB | end end"
      })
  void eachRequestIsSentOnceAndInOrderWithOneCallInFlight(String scenario) {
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
        .addGuarantee(forClasses(Calls.class.getCanonicalName()).allMethods().treatAsAtomic())
        .addGuarantee(
            forClasses(MinRttTracker.class.getName(), Batch.class.getName()).allMethods().ignore())
        .addGuarantee(
            forClasses(Node.class.getCanonicalName()).methods("endAllAndCompare").ignore())
        .check(Node.class);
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

  /** A batcher with two callers, A and B, each of which is one thread. */
  public static final class Node {
    private final Calls calls = new Calls();

    /** It has no timer, since only a distant Redis needs one. */
    private final Batcher batcher = new Batcher((batch, micros) -> calls.start(batch), null);

    private final List<Request> fromA = new ArrayList<>();
    private final List<Request> fromB = new ArrayList<>();

    public void submitA() {
      batcher.submit(calls.newRequest(fromA));
    }

    public void submitB() {
      batcher.submit(calls.newRequest(fromB));
    }

    /** Ends the call in flight, if there is one. With no reply, Redis still counts as near. */
    public void end() {
      if (calls.end()) {
        batcher.ended(0, false);
      }
    }

    /** Only delegates, since the model checker can ignore no method that it calls itself. */
    @Validate
    public void validate() {
      endAllAndCompare();
    }

    /** A request that waits with no call in flight is never sent, and so is missing here. */
    private void endAllAndCompare() {
      while (calls.inFlight > 0) {
        end();
      }
      assertThat(calls.mostInFlight).as("calls in flight").isEqualTo(1);
      assertThat(calls.sentOf(fromA)).as("the requests of A").isEqualTo(fromA);
      assertThat(calls.sentOf(fromB)).as("the requests of B").isEqualTo(fromB);
    }
  }

  /** What Redis sees. The model checker runs each method as one step. */
  private static final class Calls {
    private final List<Request> sent = new ArrayList<>();
    private int inFlight;
    private int mostInFlight;

    Request newRequest(List<Request> submitted) {
      Request request = new Request(List.of(), List.of(), 0, new StoreCall());
      submitted.add(request);
      return request;
    }

    void start(Batch batch) {
      sent.addAll(batch.requests());
      mostInFlight = Math.max(mostInFlight, ++inFlight);
    }

    List<Request> sentOf(List<Request> submitted) {
      return sent.stream().filter(submitted::contains).toList();
    }

    boolean end() {
      if (inFlight == 0) {
        return false;
      }
      inFlight--;
      return true;
    }
  }
}
