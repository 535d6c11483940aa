package dev.ratelimit.actuate;

import dev.ratelimit.runtime.Engine;
import java.util.Map;

/**
 * Reports an outage without calling the store. Boot leaves the status {@code DEGRADED} out of the
 * overall health, so a node that still serves requests stays in service.
 */
public final class StoreHealth {

  /** A health report that does not depend on the version of Boot. */
  public record Report(String status, Map<String, Object> details) {}

  private final Engine engine;
  private final Map<String, String> storeSettings;

  public StoreHealth(Engine engine, Map<String, String> storeSettings) {
    this.engine = engine;
    this.storeSettings = storeSettings;
  }

  public Report report() {
    Map<String, Object> state = StoreState.describe(storeSettings, engine);
    return new Report(Boolean.TRUE.equals(state.get("degraded")) ? "DEGRADED" : "UP", state);
  }
}
