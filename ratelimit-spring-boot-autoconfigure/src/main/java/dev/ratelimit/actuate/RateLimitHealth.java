package dev.ratelimit.actuate;

import dev.ratelimit.engine.Outage;
import dev.ratelimit.engine.Stores;
import java.util.Map;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Shows an outage without asking the store. Its status then is one that Boot leaves out of the
 * overall health: the node still serves, and must not be taken out of service.
 */
public final class RateLimitHealth implements HealthIndicator {
  private static final String DEGRADED = "DEGRADED";

  private final Stores stores;
  private final Map<String, String> storeSettings;

  public RateLimitHealth(Stores stores, Map<String, String> storeSettings) {
    this.stores = stores;
    this.storeSettings = storeSettings;
  }

  @Override
  public Health health() {
    Outage outage = stores.outage();
    return (outage == null ? Health.up() : Health.status(DEGRADED))
        .withDetails(StoreState.describe(storeSettings, outage))
        .build();
  }
}
