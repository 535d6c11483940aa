package dev.ratelimit.server.envoy;

import dev.ratelimit.policy.Charge;
import java.util.ArrayList;
import java.util.List;

/** What one descriptor asks: these charges, applied in this way. */
record DescriptorCharges(Action action, List<Charge> charges) {

  enum Action {
    /** Spend the cost, if the whole request fits. */
    SPEND,
    /** Refuse the request unless the cost would fit, but spend nothing. */
    CHECK,
    /** Add the cost of finished work, even past the limit. */
    RECORD,
    /** Give the cost back. */
    REFUND;

    boolean canRefuse() {
      return this == SPEND || this == CHECK;
    }
  }

  /**
   * Returns the charges of all descriptors with this action. Those on the same counts are added up.
   */
  static List<Charge> merged(List<DescriptorCharges> descriptors, Action action) {
    List<Charge> merged = new ArrayList<>(2);
    for (DescriptorCharges descriptor : descriptors) {
      if (descriptor.action == action) {
        descriptor.charges.forEach(charge -> add(merged, charge));
      }
    }
    return merged;
  }

  private static void add(List<Charge> merged, Charge charge) {
    for (int i = 0; i < merged.size(); i++) {
      Charge earlier = merged.get(i);
      if (earlier.sharesCountsWith(charge)) {
        merged.set(i, earlier.costing(earlier.cost() + charge.cost(), 0));
        return;
      }
    }
    merged.add(charge);
  }
}
