package dev.ratelimit.actuate;

import dev.ratelimit.LimitOverride;
import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.limit.PeriodParser;
import dev.ratelimit.operations.DefaultRateLimitAdmin;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.operations.Target;
import dev.ratelimit.operations.UsageView;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.store.StoreException;
import java.security.Principal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;
import org.springframework.util.Assert;

/** Shows who is limited and why, and lets an operator reset or override a key. */
@Endpoint(id = RateLimitEndpoint.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings(
    "deprecation") // Boot 3.5 knows an optional parameter by Spring's @Nullable alone.
public final class RateLimitEndpoint {

  static final String ID = "ratelimit";

  private final PolicyRegistry policies;
  private final OverrideSync overrides;
  private final DefaultRateLimitAdmin admin;
  private final Overview overview;
  private final KeyView keyView;

  public RateLimitEndpoint(
      PolicyRegistry policies, Engine engine, SettingsView settings, DefaultRateLimitAdmin admin) {
    this.policies = policies;
    this.overrides = engine.admin().overrides();
    this.admin = admin;
    this.overview = new Overview(policies, engine, settings);
    this.keyView = new KeyView(engine.admin(), settings, overview);
    engine.admin().topKeys().watch();
  }

  /** Shows the overview, or one caller's usage if a key is given. */
  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> overview(
      @Nullable String key, @Nullable String tier) {
    return answer(
        () -> key == null ? overview.describe() : usage(admin.targets().readCaller(key, tier)));
  }

  /** Shows one key's state without charging it. JMX exposes this method's name. */
  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> look(
      @Selector String policy, @Nullable String key, @Nullable String tier, @Nullable String cost) {
    return answer(
        policy,
        found -> {
          Assert.isTrue(
              cost == null || cost.matches("\\d{1,13}"), "The cost must be a whole number.");
          overrides.sync();
          return keyView.describe(
              found,
              admin.targets().read(found, key, tier, true),
              cost == null ? 1 : Long.parseLong(cost));
        });
  }

  @DeleteOperation
  public WebEndpointResponse<Map<String, Object>> reset(
      SecurityContext security, @Selector String policy, @Nullable String key) {
    return answer(
        policy,
        found -> {
          Target target = admin.targets().read(found, key, null, true);
          admin.reset(found, target, author(security));
          return keyView.describe(found, target, 1);
        });
  }

  @WriteOperation
  public WebEndpointResponse<Map<String, Object>> override(
      SecurityContext security,
      @Selector String policy,
      @Nullable String key,
      @Nullable String tier,
      @Nullable String limits,
      @Nullable String ttl,
      @Nullable String reason) {
    return answer(
        policy,
        found -> {
          if (tier == null && limits == null) {
            Assert.isNull(ttl, "To set a ttl, also give a tier or limits.");
            Assert.isNull(reason, "To set a reason, also give a tier or limits.");
            return remove(security, found, key);
          }
          LimitOverride override =
              new LimitOverride(tier, limits, ttl == null ? null : parseTtl(ttl), reason);
          Target target = admin.targets().read(found, key, null, false);
          admin.override(found, target, override, author(security));
          return keyView.describe(found, target, 1);
        });
  }

  private Map<String, Object> usage(Target target) {
    Map<String, Object> view = UsageView.of(admin.usage(target));
    if (target.tierSource() != Target.TierSource.CURRENT) {
      view.put("tierIsAssumed", true);
    }
    return view;
  }

  private Map<String, Object> remove(
      SecurityContext security, Policy policy, @Nullable String key) {
    KeyOverride override = admin.findOverride(policy, key);
    Assert.isTrue(
        override != null, "That key has no override to remove. To set one, give a tier or limits.");
    Map<String, Object> removed = overview.describe(override);
    admin.remove(policy, override, author(security));
    return Map.of("removed", removed);
  }

  private WebEndpointResponse<Map<String, Object>> answer(
      String handle, Function<Policy, Map<String, Object>> operation) {
    Policy policy;
    try {
      policy = policies.withHandle(handle);
    } catch (IllegalArgumentException e) {
      return error(e.getMessage(), WebEndpointResponse.STATUS_NOT_FOUND);
    }
    return answer(() -> operation.apply(policy));
  }

  private static WebEndpointResponse<Map<String, Object>> answer(
      Supplier<Map<String, Object>> operation) {
    try {
      return new WebEndpointResponse<>(operation.get());
    } catch (IllegalArgumentException e) {
      return error(e.getMessage(), WebEndpointResponse.STATUS_BAD_REQUEST);
    } catch (StoreException e) {
      return error(e.advice(), WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
  }

  private static Duration parseTtl(String ttl) {
    try {
      return PeriodParser.parse(ttl.strip().toLowerCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The ttl must be a time such as 30m, 12h or 7d, up to 366d.", e);
    }
  }

  private static String author(SecurityContext security) {
    Principal user = security.getPrincipal();
    return user == null ? "an Actuator request with no user name" : user.getName();
  }

  static WebEndpointResponse<Map<String, Object>> error(@Nullable String cause, int status) {
    return new WebEndpointResponse<>(Map.of("error", String.valueOf(cause)), status);
  }
}
