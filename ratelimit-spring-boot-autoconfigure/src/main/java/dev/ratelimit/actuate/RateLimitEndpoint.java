package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.limit.PeriodParser;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import java.security.Principal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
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

  private static final Log log = LogFactory.getLog(RateLimitEndpoint.class);

  private final PolicyRegistry policies;
  private final LimiterAdmin admin;
  private final Overview overview;
  private final KeyReader keys;
  private final KeyView keyView;

  public RateLimitEndpoint(PolicyRegistry policies, Engine engine, SettingsView settings) {
    this.policies = policies;
    this.admin = engine.admin();
    this.overview = new Overview(policies, engine, settings);
    this.keys = new KeyReader(admin, settings);
    this.keyView = new KeyView(policies, admin, settings, overview);
    admin.topKeys().watch();
  }

  @ReadOperation
  public Map<String, Object> overview() {
    return overview.describe();
  }

  @ReadOperation
  public WebEndpointResponse<Map<String, Object>> look(
      @Selector String policy, @Nullable String key, @Nullable String tier, @Nullable String cost) {
    return answer(
        policy,
        found -> {
          Assert.isTrue(
              cost == null || cost.matches("\\d{1,13}"), "The cost must be a whole number.");
          admin.overrides().refresh();
          return keyView.describe(
              found,
              keys.read(found, key, true),
              tier == null ? null : policies.tiers().require(tier),
              cost == null ? 1 : Long.parseLong(cost));
        });
  }

  @DeleteOperation
  public WebEndpointResponse<Map<String, Object>> reset(
      SecurityContext security, @Selector String policy, @Nullable String key) {
    return answer(
        policy,
        found -> {
          LimitKey limitKey = keys.read(found, key, true);
          audit(security, found, limitKey.label(), "reset", () -> admin.reset(found, limitKey));
          return keyView.describe(found, limitKey, null, 1);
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
          String why = requireNonNullElse(reason, "").strip();
          if (tier == null && limits == null) {
            Assert.isNull(ttl, "A ttl goes with a tier or limits.");
            Assert.isNull(reason, "A reason goes with a tier or limits.");
            return remove(security, found, key);
          }
          Assert.isTrue(tier == null || limits == null, "Give a tier or limits, not both.");
          String newTier = tier == null ? "" : policies.tiers().require(tier);
          String newLimits = requireNonNullElse(limits, "").strip();
          Duration life = ttl == null ? null : life(ttl);
          LimitKey limitKey = keys.read(found, key, false);
          audit(
              security,
              found,
              limitKey.label(),
              "override with %s%s%s%s"
                  .formatted(
                      newTier,
                      newLimits,
                      ttl == null ? "" : " for " + ttl,
                      why.isEmpty() ? "" : " (" + why + ")"),
              () -> admin.overrides().set(found, limitKey, newTier, newLimits, life, why));
          return keyView.describe(found, limitKey, null, 1);
        });
  }

  private Map<String, Object> remove(
      SecurityContext security, Policy policy, @Nullable String key) {
    OverrideSync overrides = admin.overrides();
    overrides.refresh();
    KeyOverride listed = key == null ? null : overrides.find(policy, key);
    KeyOverride override =
        listed != null ? listed : overrides.find(policy, keys.read(policy, key, true).label());
    Assert.isTrue(
        override != null, "That key has no override to remove. To set one, give a tier or limits.");
    Map<String, Object> removed = overview.describe(override);
    audit(security, policy, override.label(), "override removed", () -> overrides.remove(override));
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
    try {
      return new WebEndpointResponse<>(operation.apply(policy));
    } catch (IllegalArgumentException e) {
      return error(e.getMessage(), WebEndpointResponse.STATUS_BAD_REQUEST);
    } catch (StoreException e) {
      return error(
          "Redis failed (%s). %s".formatted(e.getMessage(), e.reason().action()),
          WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    }
  }

  private static Duration life(String ttl) {
    try {
      return PeriodParser.parse(ttl.strip().toLowerCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The ttl must be a time such as 30m, 12h or 7d, up to 366d.", e);
    }
  }

  /** Logs a change that was made, or that may have been. */
  private static void audit(
      SecurityContext security, Policy policy, String key, String what, Runnable change) {
    Principal user = security.getPrincipal();
    String line =
        "Policy '%s', key '%s': %s, by %s"
            .formatted(
                policy.handle(), key, what, user == null ? "an unnamed client" : user.getName())
            .replaceAll("\\R|\\p{Cc}", " ");
    try {
      change.run();
      log.info(line + ".");
    } catch (StoreException e) {
      log.warn(line + "; Redis did not confirm it.");
      throw e;
    }
  }

  static WebEndpointResponse<Map<String, Object>> error(@Nullable String cause, int status) {
    return new WebEndpointResponse<>(Map.of("error", String.valueOf(cause)), status);
  }
}
