package dev.ratelimit.runtime;

import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.guard.StoreListener;
import dev.ratelimit.engine.outage.ReplayListener;
import dev.ratelimit.engine.outbound.OutboundListener;

/** All that the meters hear of. */
public interface EngineListener
    extends DecisionListener, StoreListener, ReplayListener, OutboundListener {

  /** A request found the queue full for the threads that run blocking application code. */
  default void overloaded() {}
}
