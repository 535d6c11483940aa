package dev.ratelimit.web.login;

import dev.ratelimit.engine.request.LoginAttempt;
import dev.ratelimit.support.Futures;
import dev.ratelimit.web.Exchange;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One check of credentials that the limiter has allowed. The web stack reports its outcome. No
 * method blocks.
 */
public final class Login {

  private final Exchange exchange;
  private final @Nullable LoginAttempt attempt;
  private final CompletableFuture<Boolean> accepted;

  /** The attempt is null if nothing was charged. */
  Login(Exchange exchange, @Nullable LoginAttempt attempt, CompletableFuture<Boolean> accepted) {
    this.exchange = exchange;
    this.attempt = attempt;
    this.accepted = accepted;
  }

  /** Clears the user name's counts. It never fails. */
  public CompletableFuture<Void> succeed() {
    return attempt == null
        ? Futures.DONE
        : attempt.succeed().whenComplete((done, failure) -> accepted.complete(true));
  }

  /** Call it before Spring Security answers, since it sets headers. */
  public void reject() {
    exchange.account().noteRejectedLogin();
    if (attempt != null) {
      attempt.fail();
      exchange.reportUsage();
    }
  }

  /** Call it last, whatever the outcome. */
  public void end() {
    accepted.complete(false);
  }
}
