package dev.ratelimit.engine.request;

import dev.ratelimit.policy.Charge;
import java.util.ArrayList;
import java.util.List;

/** Works out what a request still owes, given what it has paid. */
final class Bill {

  /**
   * A policy that the request pays once.
   *
   * @param priced whether an annotation has stated the cost, after which others can only raise it
   * @param charged whether the engine has been asked about it
   */
  record Line(Charge charge, boolean priced, boolean charged) {}

  private final List<Line> lines;
  private final List<Charge> perCall = new ArrayList<>(0);

  Bill(List<Line> settled, List<Charge> ofPath, List<Demand> demands) {
    this.lines = new ArrayList<>(settled);
    for (Charge charge : ofPath) {
      add(new Demand(charge, false, true));
    }
    for (Demand demand : demands) {
      add(demand);
    }
  }

  List<Charge> due() {
    List<Charge> due = new ArrayList<>(lines.size());
    for (Line line : lines) {
      if (!line.charged || line.charge.cost() > line.charge.paid()) {
        due.add(line.charge);
      }
    }
    due.addAll(perCall);
    return due;
  }

  /** Returns whether a charge is for one call alone, and not for the request as a whole. */
  boolean isPerCall(Charge charge) {
    return perCall.contains(charge);
  }

  /** Returns the lines as they stand once what is due has been paid. */
  List<Line> afterPayment() {
    List<Line> settled = new ArrayList<>(lines.size());
    for (Line line : lines) {
      long paid = Math.max(line.charge.cost(), line.charge.paid());
      settled.add(new Line(line.charge.costing(paid, paid), line.priced, true));
    }
    return settled;
  }

  private void add(Demand demand) {
    Charge charge = demand.charge();
    for (int i = 0; i < lines.size(); i++) {
      Line line = lines.get(i);
      if (line.charge.sharesCountsWith(charge)) {
        if (demand.priced()) {
          long cost = line.priced ? Math.max(line.charge.cost(), charge.cost()) : charge.cost();
          lines.set(i, new Line(line.charge.costing(cost, line.charge.paid()), true, line.charged));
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
    if (demand.oncePerRequest()) {
      lines.add(new Line(charge, demand.priced(), false));
    } else {
      perCall.add(charge);
    }
  }
}
