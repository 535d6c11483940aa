package dev.ratelimit.aop;

import dev.ratelimit.engine.request.MethodCharge;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules of one annotated method. */
final class LimitedMethod implements MethodRules {

  private static final Object[] NO_ARGUMENTS = {};

  /** Computed rules need the call's arguments for their key or cost. Fixed rules do not. */
  private record Rules(List<Rule> fixed, List<Rule> computed) {}

  private final Function<PolicyRegistry, List<Rule>> reader;
  private volatile Rules rules;

  private final boolean handler;

  LimitedMethod(
      Function<PolicyRegistry, List<Rule>> reader, PolicyRegistry policies, boolean handler) {
    this.reader = reader;
    this.handler = handler;
    this.rules = split(reader.apply(policies));
  }

  /** Validates the annotations against new policies, and returns an action that applies them. */
  Runnable reread(PolicyRegistry next) {
    Rules changed = split(reader.apply(next));
    return () -> rules = changed;
  }

  @Override
  public List<MethodCharge> fixed(RequestContext requestContext) {
    return charges(rules.fixed, requestContext, NO_ARGUMENTS);
  }

  @Override
  public List<Policy> policies() {
    Rules now = rules;
    return Stream.concat(now.fixed.stream(), now.computed.stream()).map(Rule::policy).toList();
  }

  /** Returns whether it is a controller's handler method, such as a {@code @GetMapping}. */
  boolean isHandler() {
    return handler;
  }

  List<MethodCharge> computed(RequestContext requestContext, @Nullable Object[] arguments) {
    return charges(rules.computed, requestContext, arguments);
  }

  private static Rules split(List<Rule> all) {
    return new Rules(
        all.stream().filter(rule -> !rule.needsArguments()).toList(),
        all.stream().filter(Rule::needsArguments).toList());
  }

  private static List<MethodCharge> charges(
      List<Rule> rules, RequestContext requestContext, @Nullable Object[] arguments) {
    List<MethodCharge> charges = new ArrayList<>(rules.size());
    for (Rule rule : rules) {
      MethodCharge charge = rule.charge(requestContext, arguments);
      if (charge != null) {
        charges.add(charge);
      }
    }
    return charges;
  }
}
