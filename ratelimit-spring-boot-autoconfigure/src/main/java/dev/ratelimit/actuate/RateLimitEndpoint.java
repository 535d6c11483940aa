package dev.ratelimit.actuate;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.KeyPart;
import dev.ratelimit.engine.Names;
import dev.ratelimit.engine.Policies;
import dev.ratelimit.engine.Policy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows the policies in force, this node's totals and the store's state. */
@Endpoint(id = "ratelimit", defaultAccess = Access.READ_ONLY)
public final class RateLimitEndpoint {

  private final Policies policies;
  private final Engine engine;
  private final Map<String, String> store;
  private final Function<Policy, Map<String, Object>> placement;

  /**
   * Creates the endpoint.
   *
   * @param store the store's settings
   * @param placement a policy's paths and costs
   */
  public RateLimitEndpoint(
      Policies policies,
      Engine engine,
      Map<String, String> store,
      Function<Policy, Map<String, Object>> placement) {
    this.policies = policies;
    this.engine = engine;
    this.store = store;
    this.placement = placement;
  }

  @ReadOperation
  public Map<String, Object> overview() {

    Map<String, Object> overview = new LinkedHashMap<>();
    overview.put("store", StoreState.describe(store, engine.stores().outage()));
    overview.put("defaultTier", policies.tiers().defaultTier());
    overview.put("totals", totals(policies.all()));
    overview.put("policies", policies.all().stream().map(this::describe).toList());
    return overview;
  }

  private Map<String, Object> describe(Policy policy) {
    Map<String, String> limits = new LinkedHashMap<>();
    policy
        .allowances()
        .forEach(allowance -> limits.put(allowance.tier(), allowance.limits().text()));
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("name", policy.name());
    view.putAll(placement.apply(policy));
    view.put("key", policy.behavior().key().stream().map(KeyPart::toString).toList());
    view.put("algorithm", Names.ofConstant(policy.behavior().algorithm()));
    view.put("onStoreFailure", Names.ofConstant(policy.behavior().onStoreFailure()));
    view.put("consistency", Names.ofConstant(policy.behavior().consistency()));
    if (!policy.behavior().countStatus().patterns().isEmpty()) {
      view.put("countStatus", policy.behavior().countStatus().patterns());
    }
    Ban ban = policy.behavior().ban();
    if (ban != null) {
      view.put(
          "ban",
          Map.of(
              "after",
              ban.after(),
              "within",
              ban.within().toString(),
              "duration",
              ban.duration().toString()));
    }
    view.put("limits", limits);
    view.put("totals", totals(List.of(policy)));
    return view;
  }

  private static Map<String, Long> totals(List<Policy> policies) {
    Map<String, Long> totals = new LinkedHashMap<>();
    totals.put("allowed", policies.stream().mapToLong(policy -> policy.total(true)).sum());
    totals.put("rejected", policies.stream().mapToLong(policy -> policy.total(false)).sum());
    return totals;
  }
}
