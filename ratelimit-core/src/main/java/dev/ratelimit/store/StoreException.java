package dev.ratelimit.store;

import dev.ratelimit.support.Futures;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Says why a store gave no result. */
public final class StoreException extends RuntimeException {

  private static final long serialVersionUID = 1;

  /** The closed set of reasons, each with what an operator can do about it. */
  public enum Reason {
    TIMEOUT("Check Redis's load and the network, or raise ratelimit.redis.timeout."),
    CONNECTION(
        "Start Redis or correct spring.data.redis.*. An application that has only one node can set ratelimit.store=memory instead."),
    TLS(
        "Check spring.data.redis.ssl.*, and that Redis's certificate is trusted and names its host."),
    CLUSTER("Check that every slot has a master, and that ratelimit.redis.sharded is not false."),
    OVERLOAD("More requests wait for Redis than the queue holds; check Redis's load."),
    READ_ONLY(
        "Point spring.data.redis.* at the master, and check that it has its min-replicas-to-write."),
    OUT_OF_MEMORY("Raise Redis's maxmemory, or free memory there."),
    LOADING("Wait until Redis has loaded its data."),
    BUSY("Another script is blocking Redis; end it with SCRIPT KILL."),
    DENIED(
        "Check the password, and let the user run scripts, TIME, and string, list and sorted-set commands"
            + " on the key prefix; where TIME is refused, set ratelimit.redis.clock=application."),
    ERROR("See Redis's own log.");

    private final String action;

    Reason(String action) {
      this.action = action;
    }

    public String action() {
      return action;
    }
  }

  /** The failure of a call that was not sent, since its shard is known to be down. */
  @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack trace, and is never changed.
  public static final StoreException CIRCUIT_OPEN =
      notRun(Reason.CONNECTION, "the circuit breaker is open", null);

  private final Reason reason;
  private final transient CompletableFuture<Void> notCharged;

  /** After a timeout or a lost connection, the call may have run. */
  public StoreException(Reason reason, String message, @Nullable Throwable cause) {
    this(
        reason,
        message,
        cause,
        reason == Reason.TIMEOUT || reason == Reason.CONNECTION
            ? new CompletableFuture<>()
            : Futures.DONE);
  }

  private StoreException(
      Reason reason,
      String message,
      @Nullable Throwable cause,
      CompletableFuture<Void> notCharged) {
    super(message, cause, false, false);
    this.reason = reason;
    this.notCharged = notCharged;
  }

  /** Returns the failure of a call that has certainly charged nothing. */
  public static StoreException notRun(Reason reason, String message, @Nullable Throwable cause) {
    return new StoreException(reason, message, cause, Futures.DONE);
  }

  /** Returns the timeout of a call, whose outcome may still become known. */
  public static StoreException timeout(String message, CompletableFuture<?> call) {
    return new StoreException(
        Reason.TIMEOUT,
        message,
        null,
        call instanceof StoreCall known ? known.notCharged() : new CompletableFuture<>());
  }

  /** Returns the failure of a store's future as this type. */
  public static StoreException of(Throwable failure) {
    Throwable cause = Futures.unwrap(failure);
    return cause instanceof StoreException known
        ? known
        : new StoreException(Reason.ERROR, cause.toString(), cause);
  }

  /** Returns whether the call may have been counted although its answer is lost. */
  public boolean mayHaveRun() {
    return !notCharged.isDone();
  }

  /**
   * Runs an action once it is certain that the call has charged nothing: at once, later or never.
   */
  public void ifNotCharged(Runnable action) {
    var unused = notCharged.thenRun(action);
  }

  /** Returns what went wrong and what to do about it, for an operator. */
  public String advice() {
    return "Redis failed (%s). %s".formatted(getMessage(), reason.action());
  }

  public Reason reason() {
    return reason;
  }
}
