package dev.ratelimit.web.reactive;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.MethodDemands;
import dev.ratelimit.engine.RequestScope;
import dev.ratelimit.engine.Tab;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** One WebFlux request, as it is kept in Reactor's context. */
final class Visit extends RequestScope {

  private final ReactiveRequestView view;
  private final Exchange exchange;
  private volatile @Nullable MethodDemands dispatchedTo;
  private volatile @Nullable RateLimitExceededException refusal;

  Visit(WebRules rules, ReactiveRequestView view) {
    this.view = view;
    this.exchange = rules.open(view);
  }

  static Visit of(ContextView context) {
    return context.get(KEY);
  }

  ReactiveRequestView view() {
    return view;
  }

  @Override
  public Exchange requester() {
    return exchange;
  }

  @Override
  public Tab tab() {
    return exchange.tab();
  }

  @Override
  public @Nullable Executor eventLoop() {
    return view.origin().eventLoop();
  }

  void dispatchTo(@Nullable MethodDemands method) {
    dispatchedTo = method;
    refusal = null;
  }

  @Override
  public boolean answer(MethodDemands method, RateLimitExceededException thrown) {
    boolean dispatched = method.equals(dispatchedTo);
    if (dispatched) {
      refusal = thrown;
    }
    return dispatched;
  }

  /** Returns the refusal that replaces the controller method's result, or null. */
  @Nullable RateLimitExceededException refusal() {
    return refusal;
  }
}
