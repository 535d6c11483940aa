package dev.ratelimit.actuate;

import dev.ratelimit.engine.guard.Outage;
import dev.ratelimit.runtime.Engine;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The store as the endpoint and the health indicator show it. */
final class StoreState {
  private StoreState() {}

  static Map<String, Object> describe(Map<String, String> settings, Engine engine) {
    Outage outage = engine.outage();
    Map<String, Object> state = new LinkedHashMap<>(settings);
    state.put("degraded", outage != null);
    if (outage != null) {
      state.put("since", outage.since().toString());
      state.put("cause", outage.reason().name().toLowerCase(Locale.ROOT));
      state.put("error", outage.message());
      state.put("mend", outage.reason().action());
      if (outage.shardCount() > 1) {
        state.put("slotsDown", outage.shardsDown());
        state.put("slotsInUse", outage.shardCount());
      }
    }
    String evictionPolicy = engine.evictionPolicy();
    if (evictionPolicy != null) {
      state.put("evictionPolicy", evictionPolicy);
      state.put(
          "evictionWarning",
          "When Redis is full it evicts counts, including quotas. Set maxmemory-policy to noeviction, or use a separate Redis for rate limits.");
    }
    return state;
  }
}
