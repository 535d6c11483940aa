package dev.ratelimit.engine.request;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Payment;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.request.RequestPayments.Purpose;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Sequence;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tracks all charges of one request, from the filters and from annotated methods. Nothing is
 * charged twice, and a refusal refunds what was charged before it. No method blocks.
 */
public final class RequestAccount {

  /**
   * The status of a request whose client disconnected before the response. Such a request always
   * counts.
   */
  public static final int UNANSWERED = 0;

  private final Limiter limiter;
  private final boolean inRequest;
  private final RequestPayments payments;

  /** Orders the charges, since a request can hand work to other threads. It guards the entries. */
  private final Sequence sequence = new Sequence();

  private List<DueCharges.Entry> entries = List.of();

  /** What the request has paid, as the calls after its end see it. */
  private @Nullable List<DueCharges.Entry> entriesAfterEnd;

  private volatile @Nullable ChargeResult nearest;
  private volatile @Nullable ChargeResult lastRefusal;
  private volatile @Nullable Policy shadowRefusal;
  private volatile boolean open;
  private volatile boolean carriesMessages;

  public RequestAccount(Limiter limiter) {
    this(limiter, true);
  }

  private RequestAccount(Limiter limiter, boolean inRequest) {
    this.inRequest = inRequest;
    this.open = inRequest;
    this.limiter = limiter;
    this.payments = new RequestPayments(limiter.adjustments());
  }

  /** Returns an account for one call that no request is behind. */
  public static RequestAccount withoutRequest(Limiter limiter) {
    return new RequestAccount(limiter, false);
  }

  /**
   * Charges the policies that count attempts. A later refusal does not refund them. Completes with
   * the refusal, if any.
   */
  public CompletableFuture<Optional<Decision>> chargeAttempt(
      List<Charge> charges, boolean onActuatorRoute, Waiter waiter) {
    return sequence.next(
        () ->
            pay(
                charges,
                List.of(),
                onActuatorRoute ? Purpose.CREDENTIALS : Purpose.DONE,
                AcquireOptions.HOLD,
                waiter,
                perCall -> {}));
  }

  /**
   * Charges the policies of the request's path, and in the same step the fixed charges of the
   * method that will handle it. Gives the refusal, if any.
   */
  public CompletableFuture<Optional<Decision>> chargeRequest(
      List<Charge> charges, @Nullable MethodRules handler, RequestContext request, Waiter waiter) {
    List<MethodCharge> fixed = handler == null ? List.of() : handler.fixed(request);
    return sequence.next(
        () ->
            pay(
                charges,
                fixed,
                Purpose.REQUEST,
                AcquireOptions.HOLD,
                waiter,
                advance -> {
                  if (handler != null) {
                    payments.addAdvance(handler, advance);
                  }
                }));
  }

  /**
   * Charges one call of an annotated method. A call made after the request has ended holds its own
   * permits, but is not charged again for what the request has paid.
   *
   * @param fixed gives its charges that the filter may have paid in advance; called on this thread
   * @param computed its charges that depend on the arguments
   */
  public CompletableFuture<MethodCall> chargeCall(
      MethodRules method,
      Supplier<List<MethodCharge>> fixed,
      List<MethodCharge> computed,
      Waiter waiter) {
    if (carriesMessages) {
      return withoutRequest(limiter)
          .chargeCall(method, () -> onSocket(fixed.get()), onSocket(computed), waiter);
    }
    List<Payment> advance = payments.claimAdvance(method);
    if (advance != null && computed.isEmpty()) {
      return CompletableFuture.completedFuture(new MethodCall(payments, advance, true, null));
    }
    List<MethodCharge> ofMethod = new ArrayList<>(computed);
    ofMethod.addAll(advance == null ? fixed.get() : List.of());
    return sequence.next(
        () ->
            open || advance != null
                ? payCall(
                    ofMethod,
                    advance == null ? new ArrayList<>(2) : advance,
                    method.options(),
                    waiter)
                : payLateCall(ofMethod, method.options(), waiter));
  }

  /** Charges the policies that count a user name. Each login of a request pays for itself. */
  public CompletableFuture<LoginAttempt> chargeLogin(List<Charge> charges, Waiter waiter) {
    return limiter
        .acquire(charges, AcquireOptions.HOLD, waiter)
        .thenApply(
            reservation -> {
              if (reservation.allowed()) {
                payments.addAll(reservation.payments(), Purpose.DONE);
              } else {
                lastRefusal = reservation.nearest();
              }
              return new LoginAttempt(
                  reservation, limiter.adjustments(), () -> keepIfNearer(reservation.nearest()));
            });
  }

  /** Makes the status 401 for all that has been paid so far, whatever the response says. */
  public void noteRejectedLogin() {
    payments.noteRejectedLogin();
  }

  /** Replaces the request's cost under a policy with the true total. */
  public CompletableFuture<Void> settle(Policy policy, long cost) {
    return sequence.next(
        () -> {
          List<Payment> paid =
              payments.find((payment, purpose) -> payment.charge().policy().isSameAs(policy));
          if (paid.isEmpty()) {
            return Futures.DONE;
          }
          Charge first = paid.get(0).charge();
          paid.removeIf(payment -> !payment.charge().sharesCountsWith(first));
          return limiter
              .adjustments()
              .settle(paid, cost, extra -> payments.add(extra, Purpose.DONE))
              .thenAccept(
                  settled ->
                      settled.filter(result -> !policy.isShadow()).ifPresent(this::keepIfNearer));
        });
  }

  /**
   * Refunds the request. Call it only when the response is a refusal, because the application may
   * catch a refusal and still serve the request.
   */
  public CompletableFuture<Void> refundRefused() {
    return payments.refundRequest();
  }

  /** Makes the refunds of {@link #close} ahead of it. Permits stay held. */
  public void refundFor(int status) {
    payments.refundFor(status);
  }

  /**
   * Ends the request with this response status. It may be called again if the status turns out to
   * be different.
   */
  public CompletableFuture<Void> close(int status) {
    open = false;
    return payments.endRequest(status);
  }

  /** Releases the request's permits ahead of {@link #close}, since its response is complete. */
  public CompletableFuture<Void> releasePermits() {
    return payments.releaseRequest();
  }

  /** Keeps the request's permits beyond {@link #close}, and returns what releases them. */
  public Runnable keepPermits() {
    List<Payment> kept = payments.keepBeyondRequest();
    return () -> payments.endCall(kept, false);
  }

  /**
   * Notes that the request opens a connection for messages, such as a WebSocket. From now on each
   * call is charged in full. Otherwise the handshake's charge would cover every message.
   */
  public void openForMessages() {
    carriesMessages = true;
  }

  /** Returns whether its request is in progress. */
  public boolean isOpen() {
    return open;
  }

  public boolean holdsPermits() {
    return !payments.find((payment, purpose) -> payment.holdsPermits()).isEmpty();
  }

  /** Returns, of all that it has paid, the result that is nearest to refusing. */
  public @Nullable ChargeResult nearest() {
    return nearest;
  }

  /**
   * Returns the limit that caused a refusal, or null if it is not this account's latest refusal.
   */
  public @Nullable Limit limitBehind(Decision refusal) {
    ChargeResult last = lastRefusal;
    return last != null && last.decision().equals(refusal) ? last.nearestLimit() : null;
  }

  /** Returns a shadow policy that would have refused the request, or null. */
  public @Nullable Policy shadowRefusal() {
    return shadowRefusal;
  }

  /**
   * A message does not take a second permit under a limit for which its connection already holds
   * one.
   */
  private List<MethodCharge> onSocket(List<MethodCharge> charges) {
    return charges.stream()
        .map(
            asked -> {
              Charge charge = asked.charge();
              return payments
                      .find(
                          (held, purpose) ->
                              held.holdsPermits() && held.charge().sharesCountsWith(charge))
                      .isEmpty()
                  ? asked
                  : new MethodCharge(
                      charge.extraPayment(charge.cost()),
                      asked.statesCost(),
                      asked.oncePerRequest());
            })
        .toList();
  }

  private CompletableFuture<MethodCall> payCall(
      List<MethodCharge> ofMethod, List<Payment> own, AcquireOptions options, Waiter waiter) {

    return Futures.then(
        pay(List.of(), ofMethod, Purpose.REQUEST, options, waiter, own::addAll),
        refusal -> {
          if (refusal.isPresent()) {
            return payments
                .refund(own)
                .thenApply(done -> new MethodCall(payments, List.of(), inRequest, refusal.get()));
          }
          payments.addAll(own, Purpose.RUNNING_CALL);
          return CompletableFuture.completedFuture(new MethodCall(payments, own, inRequest, null));
        });
  }

  private CompletableFuture<MethodCall> payLateCall(
      List<MethodCharge> ofMethod, AcquireOptions options, Waiter waiter) {
    RequestAccount late = withoutRequest(limiter);
    late.entries =
        entriesAfterEnd != null
            ? entriesAfterEnd
            : entries.stream().filter(entry -> !payments.hasRefunded(entry.charge())).toList();
    return late.payCall(ofMethod, new ArrayList<>(2), options, waiter)
        .whenComplete((call, failure) -> entriesAfterEnd = late.entries);
  }

  /** If the charges are allowed, {@code onPaid} gets the payments that are for one call alone. */
  private CompletableFuture<Optional<Decision>> pay(
      List<Charge> ofPath,
      List<MethodCharge> ofMethod,
      Purpose purpose,
      AcquireOptions options,
      Waiter waiter,
      Consumer<List<Payment>> onPaid) {
    DueCharges owed = new DueCharges(entries, ofPath, ofMethod);
    List<Charge> due = owed.due();
    if (due.isEmpty()) {
      entries = owed.afterPayment();
      onPaid.accept(List.of());
      return CompletableFuture.completedFuture(Optional.empty());
    }
    return limiter
        .acquire(due, options, waiter)
        .thenApply(
            reservation -> {
              if (!reservation.allowed()) {
                lastRefusal = reservation.nearest();
                return Optional.of(reservation.decision());
              }
              onPaid.accept(keepPayments(reservation, owed, purpose));
              return Optional.empty();
            });
  }

  /** Returns the payments that are for one call alone, and keeps the others. */
  private List<Payment> keepPayments(Reservation allowed, DueCharges owed, Purpose purpose) {
    List<Payment> perCall = new ArrayList<>(0);
    for (Payment payment : allowed.payments()) {
      if (owed.isPerCall(payment.charge())) {
        perCall.add(payment);
      } else {
        payments.add(payment, purpose);
      }
    }
    for (ChargeResult result : allowed.results()) {
      if (!result.fits()) {
        shadowRefusal = result.charge().policy();
      }
    }
    entries = owed.afterPayment();
    keepIfNearer(allowed.nearest());
    return perCall;
  }

  private void keepIfNearer(ChargeResult candidate) {
    ChargeResult known = nearest;
    if (known == null
        || candidate.headroom() <= known.headroom()
        || candidate.charge().policy().name().equals(known.charge().policy().name())) {
      nearest = candidate;
    }
  }
}
