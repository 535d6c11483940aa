package dev.ratelimit.runtime;

import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.guard.StoreListener;

/** All that the meters hear of. */
public interface EngineListener extends DecisionListener, StoreListener {}
