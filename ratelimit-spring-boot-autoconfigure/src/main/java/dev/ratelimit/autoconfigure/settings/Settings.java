package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties.PolicySettings;
import dev.ratelimit.outbound.ClientRoutes;
import dev.ratelimit.policy.AccessList;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import dev.ratelimit.web.address.ClientAddresses;
import dev.ratelimit.web.response.HeaderStyle;
import dev.ratelimit.web.route.PathPolicy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.core.env.Environment;

/**
 * All settings, checked and parsed.
 *
 * @param pathPolicies the policies that the filter enforces
 * @param apiKeys their owners, by the keys' digests
 * @param contracts the billing anchors of those owners, by their ids
 */
public record Settings(
    RateLimitProperties properties,
    PolicyRegistry policies,
    List<PathPolicy> pathPolicies,
    Map<String, Caller> apiKeys,
    Set<String> apiKeyIds,
    Map<String, Contract> contracts,
    ClientAddresses addresses,
    CallerList exempt,
    CallerList blocked,
    Set<HeaderStyle> headers,
    ClientRoutes clients) {

  /** Messages about settings go to the logger of the auto-configuration, whose name is public. */
  static final String LOGGER = "dev.ratelimit.autoconfigure.RateLimitAutoConfiguration";

  public static Settings read(Environment environment) {
    RateLimitProperties properties = PropertiesReader.read(environment);
    Tiers tiers = TierSettings.read(properties);

    Map<String, PolicySettings> written = new LinkedHashMap<>();
    if (!properties.tiers().isEmpty()
        && properties.policies().keySet().stream()
            .map(Names::canonical)
            .noneMatch(Policy.PLAN::equals)) {
      written.put(Policy.PLAN, PolicySettings.of(null));
    }
    written.putAll(Spellings.merge(properties.policies()));
    UsagePathSettings.addPolicy(written, properties);
    List<PathPolicy> all =
        written.entrySet().stream()
            .map(
                entry -> new PolicyReader(entry.getKey(), entry.getValue(), properties).read(tiers))
            .map(paths -> UsagePathSettings.place(paths, properties))
            .toList();

    Policy.Behavior defaults =
        Policy.Behavior.plain(
            properties.defaults().algorithm(),
            properties.defaults().onStoreFailure(),
            properties.defaults().consistency(),
            properties.defaults().shadow());
    Map<String, Caller> apiKeys = ApiKeySettings.read(properties, tiers);
    CallerList exempt = CallerList.read("ratelimit.exempt", properties.exempt(), apiKeys.values());
    CallerList blocked =
        CallerList.read("ratelimit.blocked", properties.blocked(), apiKeys.values());
    ProxySettings proxies = new ProxySettings(properties, environment);
    return new Settings(
        properties,
        new PolicyRegistry(
            tiers,
            defaults,
            properties.zone(),
            all.stream().map(PathPolicy::policy).toList(),
            new AccessList(exempt.named(), blocked.named(), tiers)),
        all.stream().filter(policy -> !policy.paths().isEmpty()).toList(),
        apiKeys,
        apiKeys.values().stream().map(Caller::id).collect(Collectors.toSet()),
        ApiKeySettings.contracts(properties),
        new ClientAddresses(
            proxies.trustedProxies(), proxies.header(), exempt.addresses(), blocked.addresses()),
        exempt,
        blocked,
        InvalidSettingException.parsing(
            "ratelimit.headers", String.join(", ", properties.headers()), HeaderStyle::parse),
        ClientReader.readAll(properties));
  }

  /** Returns the exempt and blocked ids, as they apply to web requests. */
  public AccessList listed(boolean withResolver) {
    return new AccessList(
        exempt.limitKeys(withResolver), blocked.limitKeys(withResolver), policies.tiers());
  }

  @Override
  public String toString() {
    return "Settings";
  }
}
