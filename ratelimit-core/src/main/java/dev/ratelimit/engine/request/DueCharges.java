package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Charge;
import java.util.ArrayList;
import java.util.List;

/** Works out what a request still owes, given what it has paid. */
final class DueCharges {

  /**
   * A policy that the request pays once.
   *
   * @param statesCost whether an annotation has stated the cost, after which others can only raise
   *     it
   * @param charged whether the engine has been asked about it
   */
  record Entry(Charge charge, boolean statesCost, boolean charged) {}

  private final List<Entry> entries;
  private final List<Charge> perCall = new ArrayList<>(0);

  DueCharges(List<Entry> paidEntries, List<Charge> ofPath, List<MethodCharge> ofMethod) {
    this.entries = new ArrayList<>(paidEntries);
    for (Charge charge : ofPath) {
      add(new MethodCharge(charge, false, true));
    }
    for (MethodCharge asked : ofMethod) {
      add(asked);
    }
  }

  List<Charge> due() {
    List<Charge> due = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      if (!entry.charged || entry.charge.cost() > entry.charge.paid()) {
        due.add(entry.charge);
      }
    }
    due.addAll(perCall);
    return due;
  }

  /** Returns whether a charge is for one call alone, and not for the request as a whole. */
  boolean isPerCall(Charge charge) {
    return perCall.contains(charge);
  }

  /** Returns the entries as they stand once what is due has been paid. */
  List<Entry> afterPayment() {
    List<Entry> paidEntries = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      long paid = Math.max(entry.charge.cost(), entry.charge.paid());
      paidEntries.add(new Entry(entry.charge.costing(paid, paid), entry.statesCost, true));
    }
    return paidEntries;
  }

  private void add(MethodCharge asked) {
    Charge charge = asked.charge();
    for (int i = 0; i < entries.size(); i++) {
      Entry entry = entries.get(i);
      if (entry.charge.sharesCountsWith(charge)) {
        if (asked.statesCost()) {
          long cost =
              entry.statesCost ? Math.max(entry.charge.cost(), charge.cost()) : charge.cost();
          entries.set(
              i, new Entry(entry.charge.costing(cost, entry.charge.paid()), true, entry.charged));
        }
        return;
      }
    }
    for (int i = 0; i < perCall.size(); i++) {
      Charge other = perCall.get(i);
      if (other.sharesCountsWith(charge)) {
        perCall.set(i, other.costing(Math.max(other.cost(), charge.cost()), 0));
        return;
      }
    }
    if (asked.oncePerRequest()) {
      entries.add(new Entry(charge, asked.statesCost(), false));
    } else {
      perCall.add(charge);
    }
  }
}
