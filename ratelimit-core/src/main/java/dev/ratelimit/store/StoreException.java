package dev.ratelimit.store;

import dev.ratelimit.support.Futures;
import org.jspecify.annotations.Nullable;

/** Says why a store gave no result. */
public final class StoreException extends RuntimeException {

  private static final long serialVersionUID = 1;

  /** The closed set of reasons, each with what an operator can do about it. */
  public enum Reason {
    TIMEOUT("Check Redis's load and the network, or raise ratelimit.redis.timeout."),
    CONNECTION(
        "Start Redis or correct spring.data.redis.*; for one node set ratelimit.store=memory."),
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
      new StoreException(Reason.CONNECTION, "the circuit breaker is open", null);

  private final Reason reason;

  public StoreException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause, false, false);
    this.reason = reason;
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
    return (reason == Reason.TIMEOUT || reason == Reason.CONNECTION) && !equals(CIRCUIT_OPEN);
  }

  public Reason reason() {
    return reason;
  }
}
