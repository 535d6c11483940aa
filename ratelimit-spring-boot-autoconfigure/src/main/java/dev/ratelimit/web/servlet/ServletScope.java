package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.Exchange;
import java.security.Principal;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One servlet request. Only the thread that serves it may read the request itself: its user is in a
 * thread-local, and the server reuses it for another client. Other threads get a copy.
 */
public final class ServletScope extends RequestScope {

  private final Exchange exchange;
  private final ServletRequestView view;
  private final PolicyRegistry policies;
  private final AtomicBoolean endIsWatched = new AtomicBoolean();
  private volatile @Nullable Thread thread = Thread.currentThread();
  private volatile @Nullable CopiedRequest copied;
  private volatile @Nullable Exchange copy;

  /** Only the request's own thread uses it. */
  private boolean copyIsCurrent;

  ServletScope(Exchange exchange, ServletRequestView view, PolicyRegistry policies) {
    this.exchange = exchange;
    this.view = view;
    this.policies = policies;
  }

  public Exchange exchange() {
    return exchange;
  }

  ServletRequestView view() {
    return view;
  }

  /** Says whether something will close the exchange when the request ends. */
  AtomicBoolean endIsWatched() {
    return endIsWatched;
  }

  /** Marks the current thread as the one that serves the request, and any copy as out of date. */
  void enter() {
    thread = Thread.currentThread();
    copyIsCurrent = false;
  }

  void leave() {
    thread = null;
  }

  /** Puts what other threads have charged into the response's headers. */
  void reportSharedUsage() {
    if (copy != null && ownsThread()) {
      exchange.reportUsage();
    }
  }

  @Override
  public RequestContext requestContext() {
    Exchange shared = copy;
    return shared == null || ownsThread() ? exchange : shared;
  }

  @Override
  public RequestScope share() {
    if (ownsThread() && !copyIsCurrent) {
      // Reading the request may run the application's code, which may share it again.
      copyIsCurrent = true;
      CopiedRequest request = view.copy(exchange.addressHeader(), policies.keyParts());
      copied = request;
      copy = exchange.readingFrom(request);
      copyIsCurrent = !exchange.isIdentifying();
    }
    return this;
  }

  @Override
  public RequestScope withUser(Principal user) {
    CopiedRequest request = copied;
    if (request == null || user.equals(request.principal())) {
      return this;
    }
    Exchange signedIn = exchange.readingFrom(request.withUser(user));
    signedIn.forgetCaller();
    return new RequestScope() {
      @Override
      public RequestContext requestContext() {
        return signedIn;
      }
    };
  }

  @Override
  public boolean ownsThread() {
    return Thread.currentThread().equals(thread);
  }
}
