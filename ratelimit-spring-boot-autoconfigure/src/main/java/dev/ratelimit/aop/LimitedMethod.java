package dev.ratelimit.aop;

import dev.ratelimit.engine.Demand;
import dev.ratelimit.engine.MethodDemands;
import dev.ratelimit.engine.Requester;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules of one annotated method. */
final class LimitedMethod implements MethodDemands {

  private static final Object[] NO_ARGUMENTS = {};

  private final List<Rule> fixed;
  private final List<Rule> computed;

  private final boolean handler;

  LimitedMethod(List<Rule> rules, boolean handler) {
    this.handler = handler;
    this.fixed = rules.stream().filter(rule -> !rule.needsArguments()).toList();
    this.computed = rules.stream().filter(Rule::needsArguments).toList();
  }

  @Override
  public List<Demand> fixed(Requester requester) {
    return demands(fixed, requester, NO_ARGUMENTS);
  }

  /** Returns whether it is a controller's method for requests. */
  boolean isHandler() {
    return handler;
  }

  List<Demand> computed(Requester requester, @Nullable Object[] arguments) {
    return demands(computed, requester, arguments);
  }

  private static List<Demand> demands(
      List<Rule> rules, Requester requester, @Nullable Object[] arguments) {
    List<Demand> demands = new ArrayList<>(rules.size());
    for (Rule rule : rules) {
      Demand demand = rule.demand(requester, arguments);
      if (demand != null) {
        demands.add(demand);
      }
    }
    return demands;
  }
}
