package dev.ratelimit.actuate;

import dev.ratelimit.runtime.Engine;
import java.util.Map;

/**
 * Shows an outage without asking the store. Its status then is one that Boot leaves out of the
 * overall health: the node still serves, and must not be taken out of service.
 */
public final class StoreHealth {

  /** A health, in types that every version of Boot can take. */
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
