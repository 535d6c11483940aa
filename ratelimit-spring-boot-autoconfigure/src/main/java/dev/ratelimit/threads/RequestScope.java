package dev.ratelimit.threads;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.engine.request.RequestContext;
import java.security.Principal;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A request, as it follows its work from thread to thread. It travels in Reactor's context, and is
 * bound to a thread while blocking code runs for it.
 */
public abstract class RequestScope {

  /** Its key in Reactor's context. */
  public static final String KEY = RequestScope.class.getName();

  public static final ThreadLocal<@Nullable RequestScope> CURRENT = new ThreadLocal<>();

  /** Finds the request that the current thread works for. */
  public interface Finder extends RequestContext.Finder {

    /** For an application without web requests. */
    Finder NONE = () -> null;

    /** For an application whose requests are reactive. */
    Finder REACTIVE =
        new Finder() {
          @Override
          public @Nullable RequestScope scope() {
            return CURRENT.get();
          }

          @Override
          public boolean isReactive() {
            return true;
          }
        };

    /**
     * Returns the current request, even if it has ended. Otherwise a client could disconnect to
     * escape its limits.
     */
    @Nullable RequestScope scope();

    /** Returns whether requests belong to no thread, and run on event loops. */
    default boolean isReactive() {
      return false;
    }

    @Override
    default @Nullable RequestContext current() {
      RequestScope scope = scope();
      return scope == null ? null : scope.requestContext();
    }
  }

  /** Code that runs on behalf of a request. */
  public interface Work<E extends Throwable> {
    @Nullable Object get() throws E;
  }

  /** Returns the current thread's request, ready for use on other threads. */
  public static @Nullable RequestScope capture() {
    RequestScope scope = CURRENT.get();
    return scope == null ? null : scope.share();
  }

  /** Runs work on this thread on behalf of a request, or of none. */
  public static void run(@Nullable RequestScope scope, Runnable work) {
    call(
        scope,
        () -> {
          work.run();
          return true;
        });
  }

  /** As {@link #run}, for work that has a result or may throw. */
  public static <E extends Throwable> @Nullable Object call(
      @Nullable RequestScope scope, Work<E> work) throws E {
    RequestScope outer = bind(scope);
    try {
      return work.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  /** Binds a request to this thread. Returns the previous one, which the caller must bind again. */
  public static @Nullable RequestScope bind(@Nullable RequestScope scope) {
    RequestScope outer = CURRENT.get();
    CURRENT.set(scope);
    return outer;
  }

  /** Returns the request in a form that is safe to use on the current thread. */
  public abstract RequestContext requestContext();

  /** Prepares this scope for use on other threads, and returns it. */
  public RequestScope share() {
    return this;
  }

  /** Returns this request with a user who signed in later, as on a socket. */
  public RequestScope withUser(Principal user) {
    return this;
  }

  /** Returns whether the current thread serves this request alone, and so may wait. */
  public boolean ownsThread() {
    return false;
  }

  /** Returns the event loop of the request's connection, if the server has one. */
  public @Nullable Executor eventLoop() {
    return null;
  }

  /**
   * Answers a refusal of the controller method that the request was dispatched to, so that it need
   * not be thrown at the controller's catch-all handler. Returns false for any other method.
   */
  public boolean answer(MethodRules method, RateLimitExceededException refusal) {
    return false;
  }
}
