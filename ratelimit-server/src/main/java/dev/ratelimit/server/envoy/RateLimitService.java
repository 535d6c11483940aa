package dev.ratelimit.server.envoy;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.server.envoy.proto.RateLimitRequest;
import dev.ratelimit.server.envoy.proto.RateLimitResponse;
import dev.ratelimit.server.envoy.proto.RateLimitServiceGrpc;
import dev.ratelimit.server.request.AmbiguousKeyException;
import dev.ratelimit.support.Texts;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.Counter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Answers each of Envoy's calls once, and before its deadline. */
final class RateLimitService extends RateLimitServiceGrpc.RateLimitServiceImplBase {

  private static final Log log = LogFactory.getLog(RateLimitService.class);

  private final DescriptorReader reader;
  private final DescriptorLimiter limiter;
  private final Counter late;
  private final ResponseWriter writer;
  private final Duration maxWait;
  private final LateAdmissions admissions = new LateAdmissions();
  private final RareWarning warning = new RareWarning();

  RateLimitService(
      DescriptorReader reader,
      DescriptorLimiter limiter,
      Counter late,
      ResponseWriter writer,
      Duration maxWait) {
    this.reader = reader;
    this.limiter = limiter;
    this.late = late;
    this.writer = writer;
    this.maxWait = maxWait;
  }

  @Override
  public void shouldRateLimit(RateLimitRequest request, StreamObserver<RateLimitResponse> caller) {
    List<DescriptorCharges> descriptors;
    try {
      descriptors = reader.read(request, AccessInterceptor.PEER.get());
    } catch (AmbiguousKeyException e) {
      // The client is at fault, and an error would let its request pass.
      caller.onNext(ResponseWriter.refusalOfAll(request.getDescriptorsCount()));
      caller.onCompleted();
      return;
    } catch (IllegalArgumentException e) {
      // By default Envoy lets the request pass, and only counts the error.
      if (warning.claim()) {
        log.warn(
            "A call from Envoy is not valid, so Envoy may let the request through without rate limiting. "
                + Texts.truncate(String.valueOf(e.getMessage()), 500)
                    .replaceAll("\\p{Cntrl}", "?"));
      }
      caller.onError(
          Status.INVALID_ARGUMENT
              .withDescription(Texts.truncate(String.valueOf(e.getMessage()), 500))
              .asRuntimeException());
      return;
    }
    Waiter waiter = new Waiter();
    ((ServerCallStreamObserver<RateLimitResponse>) caller).setOnCancelHandler(waiter::cancel);
    var unused =
        decideInTime(descriptors, waiter)
            .thenApply(results -> writer.write(descriptors, results))
            .whenComplete(
                (response, failure) -> {
                  if (failure == null) {
                    caller.onNext(response);
                    caller.onCompleted();
                  } else {
                    log.error("A call from Envoy failed.", failure);
                    caller.onError(Status.INTERNAL.asRuntimeException());
                  }
                });
  }

  private CompletableFuture<List<ChargeResult>> decideInTime(
      List<DescriptorCharges> descriptors, Waiter waiter) {
    CompletableFuture<DescriptorLimiter.Result> decided = limiter.apply(descriptors, waiter);
    if (decided.isDone()) {
      return decided.thenApply(DescriptorLimiter.Result::results);
    }
    return decided
        .handle((result, failure) -> true)
        .completeOnTimeout(false, nanosToDecide(), TimeUnit.NANOSECONDS)
        .thenCompose(
            inTime -> {
              // This ends a wait for a leaky bucket's slot at once, with a refusal.
              waiter.cancel();
              return decided.isDone()
                  ? decided.thenApply(DescriptorLimiter.Result::results)
                  : answerLate(descriptors, decided);
            });
  }

  /**
   * Answers without Redis. The call to Redis continues and counts the request; it is refunded if
   * this answer is a refusal.
   */
  private CompletableFuture<List<ChargeResult>> answerLate(
      List<DescriptorCharges> descriptors, CompletableFuture<DescriptorLimiter.Result> decided) {
    late.increment();
    LateAdmissions.Reserved reserved = admissions.reserve(descriptors);
    return limiter
        .peekLocally(descriptors)
        .thenApply(reserved::deductFrom)
        .whenComplete(
            (results, failure) -> {
              if (failure == null && ChargeResult.allFit(results)) {
                var unused = decided.whenComplete((result, storeFailure) -> reserved.release());
              } else {
                reserved.release();
                var unused = decided.thenCompose(DescriptorLimiter.Result::cancel);
              }
            });
  }

  /** Leaves a third of the call's deadline for the network. */
  private long nanosToDecide() {
    Deadline deadline = Context.current().getDeadline();
    return deadline == null
        ? maxWait.toNanos()
        : Math.min(maxWait.toNanos(), deadline.timeRemaining(TimeUnit.NANOSECONDS) / 3 * 2);
  }
}
