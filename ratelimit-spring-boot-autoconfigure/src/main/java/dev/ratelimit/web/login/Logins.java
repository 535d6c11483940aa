package dev.ratelimit.web.login;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Sha256;
import dev.ratelimit.web.Exchange;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;

/**
 * Charges each login before its password is checked, so that parallel guesses cannot pass the
 * limit.
 *
 * <p>A Basic client logs in with every request, and may send more at once than the limit allows. So
 * a login waits if this node is already checking the same name and password. If those are right, it
 * is no guess and is not charged. If they are wrong, it is charged like any other.
 */
public final class Logins {

  /** After this, a login stops waiting for an identical one and is charged. */
  private static final long MAX_WAIT_SECONDS = 10;

  private static final int MAX_SHARED_CHECKS = 10_000;

  private record Credentials(List<Charge> charges, String digest) {}

  /** Tells whether the credentials were right. An entry lasts as long as its check. */
  private final Map<Credentials, CompletableFuture<Boolean>> inProgress = new ConcurrentHashMap<>();

  /** Gives the login once it may be checked, or fails with a {@link RateLimitExceededException}. */
  public CompletableFuture<Login> begin(
      Exchange exchange, Authentication submitted, Waiter waiter) {
    List<Charge> charges =
        submitted instanceof UsernamePasswordAuthenticationToken
            ? exchange.loginCharges(submitted.getName())
            : List.of();
    CompletableFuture<Boolean> accepted = new CompletableFuture<>();
    if (charges.isEmpty()) {
      return uncharged(exchange);
    }
    CompletableFuture<Boolean> earlier = share(submitted, charges, accepted);
    return earlier == null
        ? charge(exchange, charges, accepted, waiter)
        : earlier.thenCompose(
            right -> right ? uncharged(exchange) : charge(exchange, charges, accepted, waiter));
  }

  /**
   * Returns the outcome of an identical check in progress. If there is none, it registers this
   * check and returns null.
   */
  private @Nullable CompletableFuture<Boolean> share(
      Authentication submitted, List<Charge> charges, CompletableFuture<Boolean> accepted) {
    if (!(submitted.getCredentials() instanceof String password)
        || inProgress.size() >= MAX_SHARED_CHECKS) {
      return null;
    }
    Credentials key =
        new Credentials(charges, Sha256.hex(Sha256.hex(submitted.getName()) + password));
    CompletableFuture<Boolean> earlier = inProgress.putIfAbsent(key, accepted);
    if (earlier == null) {
      var unused =
          accepted
              .completeOnTimeout(false, MAX_WAIT_SECONDS, TimeUnit.SECONDS)
              .whenComplete((right, failure) -> inProgress.remove(key, accepted));
    }
    return earlier;
  }

  private static CompletableFuture<Login> uncharged(Exchange exchange) {
    return CompletableFuture.completedFuture(new Login(exchange, null, new CompletableFuture<>()));
  }

  private static CompletableFuture<Login> charge(
      Exchange exchange, List<Charge> charges, CompletableFuture<Boolean> accepted, Waiter waiter) {
    return exchange
        .account()
        .chargeLogin(charges, waiter)
        .thenApply(
            attempt -> {
              Decision refusal = attempt.refusal();
              if (refusal != null) {
                throw new RateLimitExceededException(refusal);
              }
              return new Login(exchange, attempt, accepted);
            })
        .whenComplete(
            (login, failure) -> {
              if (failure != null) {
                accepted.complete(false);
              }
            });
  }
}
