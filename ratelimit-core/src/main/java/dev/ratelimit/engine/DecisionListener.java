package dev.ratelimit.engine;

import dev.ratelimit.policy.Charge;

/** Is notified of what the engine does. It may run on Redis's I/O thread, so it must not block. */
public interface DecisionListener {

  /** A policy has allowed or refused a request. Peeks and retries within a timeout are left out. */
  default void onDecision(ChargeResult result, boolean allowed) {}

  /** A charge's cost is no longer an estimate. The result shows the counts with that cost. */
  default void onSettled(ChargeResult result) {}

  /** A refund or a further cost has been sent for the charge's counts. */
  default void onAdjustment(Charge charge) {}

  /** This node has banned the charge's key. */
  default void onBan(Charge charge, long micros) {}

  static DecisionListener of(DecisionListener... listeners) {
    return new DecisionListener() {
      @Override
      public void onDecision(ChargeResult result, boolean allowed) {
        for (DecisionListener listener : listeners) {
          listener.onDecision(result, allowed);
        }
      }

      @Override
      public void onSettled(ChargeResult result) {
        for (DecisionListener listener : listeners) {
          listener.onSettled(result);
        }
      }

      @Override
      public void onAdjustment(Charge charge) {
        for (DecisionListener listener : listeners) {
          listener.onAdjustment(charge);
        }
      }

      @Override
      public void onBan(Charge charge, long micros) {
        for (DecisionListener listener : listeners) {
          listener.onBan(charge, micros);
        }
      }
    };
  }
}
