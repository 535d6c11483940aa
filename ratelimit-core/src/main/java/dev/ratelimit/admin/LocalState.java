package dev.ratelimit.admin;

import dev.ratelimit.admin.events.QuotaWarnings;
import dev.ratelimit.engine.lease.Leases;
import dev.ratelimit.engine.stage.RejectionCache;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state that a node keeps about keys outside of the store. A reset must clear it too.
 *
 * @param fallback the store that counts during outages, or null if memory is the configured store
 */
public record LocalState(
    Leases leases,
    RejectionCache rejections,
    QuotaWarnings quotaWarnings,
    @Nullable MemoryStore fallback) {

  void forgetCopies(List<Counter> counters, LimitKey limitKey) {
    if (fallback != null) {
      var unused = fallback.erase(counters, limitKey);
    }
  }

  void forget(Policy policy, String reference, List<Counter> counters) {
    leases.discard(policy, reference);
    rejections.clear();
    quotaWarnings.clear();
    if (fallback != null) {
      fallback.eraseReferenced(counters, reference);
    }
  }
}
