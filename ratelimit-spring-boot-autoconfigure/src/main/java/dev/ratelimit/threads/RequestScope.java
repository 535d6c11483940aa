package dev.ratelimit.threads;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.engine.request.RequestContext;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request that no thread owns. It travels in Reactor's context, and is bound to a thread while
 * blocking code runs for it.
 */
public abstract class RequestScope {

  /** Its key in Reactor's context. */
  public static final String KEY = RequestScope.class.getName();

  public static final ThreadLocal<@Nullable RequestScope> CURRENT = new ThreadLocal<>();

  /** The finder of an application whose requests are reactive. */
  public static final RequestContext.Finder FINDER =
      new RequestContext.Finder() {
        @Override
        public @Nullable RequestContext current() {
          RequestScope scope = CURRENT.get();
          // Also once the request has ended, or a client could hang up to escape its limits.
          return scope == null ? null : scope.requestContext();
        }

        @Override
        public boolean isReactive() {
          return true;
        }
      };

  /** Runs work on this thread on behalf of a request, or of none. */
  public static void run(@Nullable RequestScope scope, Runnable work) {
    call(
        scope,
        () -> {
          work.run();
          return true;
        });
  }

  static <T> T call(@Nullable RequestScope scope, Supplier<T> work) {
    RequestScope outer = CURRENT.get();
    CURRENT.set(scope);
    try {
      return work.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  public abstract RequestContext requestContext();

  /** Returns the event loop of the request's connection, if the server has one. */
  public abstract @Nullable Executor eventLoop();

  /**
   * Answers a refusal of the controller method that the request was dispatched to, so that it need
   * not be thrown at the controller's catch-all handler. Returns false for any other method.
   */
  public abstract boolean answer(MethodRules method, RateLimitExceededException refusal);
}
