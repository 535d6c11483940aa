package dev.ratelimit.aop;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.engine.request.MethodCharge;
import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.store.LimitKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * A call of an annotated method whose caller and arguments have been read, and which can be
 * charged.
 */
record PreparedCall(
    Engine engine,
    LimitedMethod method,
    RequestContext request,
    Supplier<List<MethodCharge>> fixed,
    List<MethodCharge> computed) {

  /** A call that has been allowed or refused. */
  record Decided(MethodCall call, RequestContext request) {

    /** Returns the call and updates the response's headers, or throws its refusal. */
    MethodCall requireAllowed() {
      MethodCall allowed = call.requireAllowed();
      request.reportUsage();
      return allowed;
    }
  }

  /** The context of a call that is made outside of a web request. */
  private static final RequestContext NO_REQUEST =
      new RequestContext() {
        @Override
        public @Nullable RequestAccount account() {
          return null;
        }

        @Override
        public LimitKey limitKey(Policy policy) {
          return LimitKey.EVERYONE;
        }

        @Override
        public @Nullable String tier() {
          return null;
        }

        @Override
        public Terms terms() {
          return Terms.ofTier(null);
        }

        @Override
        public Access access() {
          return Access.ORDINARY;
        }
      };

  /**
   * Prepares a call. A {@code deferred} charge may run on another thread, so its caller is read
   * now.
   */
  static PreparedCall of(
      Engine engine,
      LimitedMethod method,
      @Nullable RequestContext current,
      @Nullable Object[] arguments,
      boolean deferred) {
    RequestContext request = requireNonNullElse(current, NO_REQUEST);
    Supplier<List<MethodCharge>> fixed =
        deferred ? SingletonSupplier.of(method.fixed(request)) : () -> method.fixed(request);
    return new PreparedCall(engine, method, request, fixed, method.computed(request, arguments));
  }

  CompletableFuture<Decided> charge(Waiter waiter) {
    RequestAccount ofRequest = request.account();
    RequestAccount account =
        ofRequest != null ? ofRequest : RequestAccount.withoutRequest(engine.limiter());
    return account
        .chargeCall(method, fixed, computed, waiter)
        .thenApply(call -> new Decided(call, request));
  }

  Decided chargeAndWait() {
    BlockingWaiter waiter = engine.blockingWaiter();
    return waiter.await(charge(waiter));
  }
}
