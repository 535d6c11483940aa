package dev.ratelimit.threads;

import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;

/**
 * Lets Micrometer's context propagation carry the request, as Spring MVC, GraphQL and Reactor ask
 * it to.
 */
public final class RequestScopeAccessor implements ThreadLocalAccessor<RequestScope> {

  @Override
  public Object key() {
    return RequestScope.KEY;
  }

  @Override
  public @Nullable RequestScope getValue() {
    return RequestScope.capture();
  }

  @Override
  public void setValue(RequestScope scope) {
    RequestScope.CURRENT.set(scope);
  }

  @Override
  public void setValue() {
    RequestScope.CURRENT.set(null);
  }
}
