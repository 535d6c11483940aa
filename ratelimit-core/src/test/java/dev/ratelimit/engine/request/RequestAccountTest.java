package dev.ratelimit.engine.request;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.testing.TestNode;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestAccountTest {

  private final TestNode node =
      new TestNode(
          policy("plan", "100/day").with(OnStoreFailure.DENY),
          policy("tight", "1/day"),
          policy("ok", "9/day").counting("2xx"),
          policy("one", "1 concurrent"));
  private final RequestAccount account = new RequestAccount(node.engine.limiter());

  @Test
  void aRequestPaysAPolicyOnceAtTheHighestCost() {
    request(node.charge("plan", "a", 1)).join();
    call("plan", 10).requireAllowed().end(null);
    call("plan", 3).requireAllowed().end(null);
    account.close(200).join();

    assertThat(node.stored("plan", "a")).isEqualTo(90);
    assertThat(node.policy("plan").total(true)).isEqualTo(1);
  }

  @Test
  void aRequestThatIsAnsweredWithARefusalIsRefunded() {
    request(node.charge("plan", "a", 5)).join();
    assertThatExceptionOfType(RateLimitExceededException.class)
        .isThrownBy(call("tight", 2)::requireAllowed);
    assertThat(node.stored("plan", "a")).isEqualTo(95);

    account.refundRefused().join();
    assertThat(node.stored("plan", "a")).isEqualTo(100);
  }

  @ParameterizedTest
  @CsvSource({"200, 8", "500, 9", "0, 8"})
  void theStatusDecidesWhetherARequestCounts(int status, long remaining) {
    request(node.charge("ok", "a", 1)).join();
    account.close(status).join();
    account.close(status).join();

    assertThat(node.stored("ok", "a")).isEqualTo(remaining);
  }

  @Test
  void aPermitThatArrivesAfterTheRequestsEndIsReleased() {
    node.store.holdReplies();
    CompletableFuture<Optional<Decision>> decision = request(node.charge("one", "a", 1));
    account.close(RequestAccount.UNANSWERED).join();
    node.store.answer();

    assertThat(decision.join()).isEmpty();
    assertThat(node.stored("one", "a")).isEqualTo(1);
  }

  @Test
  void oneTimeoutDoesNotFailTheRestOfTheRequest() {
    node.store.holdReplies();
    CompletableFuture<Optional<Decision>> first = request(node.charge("tight", "a", 1));
    node.time.advanceMillis(300);
    assertThat(first.join()).isEmpty();
    node.store.answer();
    node.time.advanceMillis(1_700);

    node.store.holdReplies();
    CompletableFuture<MethodCall> later = start("plan", 1);
    node.time.advanceMillis(100);
    node.store.answer();
    assertThatNoException().isThrownBy(later.join()::requireAllowed);
  }

  private CompletableFuture<Optional<Decision>> request(Charge charge) {
    return account.chargeRequest(List.of(charge), null, null, new Waiter());
  }

  private MethodCall call(String policy, long cost) {
    return start(policy, cost).join();
  }

  private CompletableFuture<MethodCall> start(String policy, long cost) {
    List<MethodCharge> demands =
        List.of(new MethodCharge(node.charge(policy, "a", cost), true, policy.equals("plan")));
    MethodRules method =
        new MethodRules() {
          @Override
          public List<MethodCharge> fixed(RequestContext request) {
            return List.of();
          }

          @Override
          public List<Policy> policies() {
            return List.of(node.policy(policy));
          }
        };
    return account.chargeCall(method, List::of, demands, new Waiter());
  }
}
