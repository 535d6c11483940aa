package dev.ratelimit.runtime;

import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.guard.StoreListener;
import dev.ratelimit.engine.outage.ReplayListener;
import dev.ratelimit.engine.outbound.OutboundListener;

/** All the callbacks that the meters need. */
public interface EngineListener
    extends DecisionListener, StoreListener, ReplayListener, OutboundListener {

  /**
   * Is called when a request finds the queue of the executor for blocking application code full.
   */
  default void overloaded() {}
}
