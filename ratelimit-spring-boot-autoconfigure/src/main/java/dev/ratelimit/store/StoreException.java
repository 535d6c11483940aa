package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/** Says why a store gave no verdict. */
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

    private final String mend;

    Reason(String mend) {
      this.mend = mend;
    }

    public String mend() {
      return mend;
    }
  }

  private final Reason reason;

  public StoreException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause, false, false);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
