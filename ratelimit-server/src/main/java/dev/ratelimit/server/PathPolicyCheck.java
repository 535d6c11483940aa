package dev.ratelimit.server;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.support.InvalidSettingException;
import java.util.List;

/** Stops start-up for a path policy that needs facts that a proxy does not send. */
final class PathPolicyCheck {

  private static final String NO_END =
      "A proxy does not report a request's end, so the server cannot ";

  private PathPolicyCheck() {}

  static void check(Policy policy) {
    String setting = "ratelimit.policies." + policy.name();
    for (Allowance allowance : policy.allowances()) {
      if (allowance.limitsConcurrency()) {
        throw new InvalidSettingException(
            policy.isPlan() ? "ratelimit.tiers." + allowance.tier() : setting,
            allowance.limits().text(),
            NO_END
                + "release a concurrency permit. Remove the concurrent limit, and enforce it in the application.");
      }
    }
    List<String> statuses = policy.behavior().countStatus().patterns();
    if (!statuses.isEmpty()) {
      throw new InvalidSettingException(
          setting + ".count-status",
          String.join(", ", statuses),
          NO_END
              + "know its status. Remove count-status, or enforce this policy in the application.");
    }
    if (policy.behavior().key().stream().anyMatch(part -> part.kind() == KeyPart.Kind.ROUTE)) {
      throw new InvalidSettingException(
          setting + ".key",
          "route",
          "The server does not know the application's controllers. Give each route a policy of its own.");
    }
  }
}
