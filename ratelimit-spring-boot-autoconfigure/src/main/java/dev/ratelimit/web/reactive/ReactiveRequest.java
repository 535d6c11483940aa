package dev.ratelimit.web.reactive;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** One WebFlux request, as it is kept in Reactor's context. */
public final class ReactiveRequest extends RequestScope {

  private final ReactiveRequestView view;
  private final Exchange exchange;
  private volatile @Nullable MethodRules dispatchedTo;
  private volatile @Nullable RateLimitExceededException refusal;

  ReactiveRequest(WebRules rules, ReactiveRequestView view) {
    this.view = view;
    this.exchange = rules.open(view);
  }

  public static ReactiveRequest of(ContextView context) {
    return context.get(KEY);
  }

  ReactiveRequestView view() {
    return view;
  }

  @Override
  public Exchange requestContext() {
    return exchange;
  }

  public RequestAccount account() {
    return exchange.account();
  }

  @Override
  public @Nullable Executor eventLoop() {
    return view.origin().eventLoop();
  }

  /** Keeps the request's permits until the WebSocket that it has opened is closed. */
  public void holdUntil(Mono<?> closed) {
    account().openForMessages();
    Runnable release = account().keepPermits();
    closed.onErrorComplete().doFinally(signal -> release.run()).subscribe();
  }

  public void dispatchTo(@Nullable MethodRules method) {
    dispatchedTo = method;
    refusal = null;
  }

  @Override
  public boolean answer(MethodRules method, RateLimitExceededException thrown) {
    boolean dispatched = method.equals(dispatchedTo);
    if (dispatched) {
      refusal = thrown;
    }
    return dispatched;
  }

  /** Returns the refusal that replaces the controller method's result, or null. */
  public @Nullable RateLimitExceededException refusal() {
    return refusal;
  }
}
