package dev.ratelimit.web;

import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.PolicyRegistry;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.server.PathContainer;

/** Works out what a request owes by its path, for an adapter that charges several at once. */
public record PathCharges(WebRules rules, PolicyRegistry policies) {

  /** Returns the charges of both filters. It spends nothing. */
  public List<Charge> of(WebRequest request) {
    Exchange exchange = rules.open(request);
    Access access = exchange.access();
    if (access != Access.ORDINARY) {
      return access == Access.EXEMPT
          ? List.of()
          : List.of(policies.listed().refusal(exchange.tier()));
    }
    List<Charge> charges = new ArrayList<>(2);
    for (PathPolicy paths : rules.pathPolicies()) {
      long cost = -1;
      for (PathContainer path : request.pathVariants()) {
        if (paths.routeFor(request.method(), path) != null) {
          cost = Math.max(cost, paths.costOf(request.method(), path));
        }
      }
      if (cost >= 0) {
        charges.add(
            paths.policy().charge(exchange.limitKey(paths.policy()), exchange.tier(), cost));
      }
    }
    return charges;
  }
}
