package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.redis.Sharded;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * The settings under {@code ratelimit}.
 *
 * @param enabled Whether rate limiting is on. When it is off, RateLimiter allows every call.
 * @param store Where counts are kept.
 * @param tiers Limits of each tier in the built-in policy "plan", such as "100/min".
 * @param defaultTier Tier for callers whose tier is missing or unknown. Defaults to "free", or to
 *     the only tier if there is just one.
 * @param policies Policies by name. The name "plan" configures the built-in policy, apart from its
 *     limits, which are under ratelimit.tiers.
 * @param defaults Default settings for policies. Each policy can override them.
 * @param clients Limits on outbound calls to other APIs, by client name.
 * @param apiKeyHeader Header that carries the API key. With "Authorization", the key is read as a
 *     bearer token.
 * @param apiKeys API keys by the id of their owner.
 * @param apiKeyCacheTtl How long the answers of an ApiKeyResolver and a ContractResolver are
 *     cached.
 * @param tierClaim JWT claim that holds the tier.
 * @param usagePath Path on which callers see their own usage, such as "/rate-limit". Off by
 *     default.
 * @param trustedProxies Addresses and CIDR ranges of the proxies whose forwarding header is
 *     trusted, or "none". Defaults to the private ranges if the application has enabled forwarded
 *     headers.
 * @param clientAddressHeader Header in which trusted proxies send the client's address. Defaults to
 *     the one that the application reads, or X-Forwarded-For.
 * @param exempt Addresses, CIDR ranges and caller ids that are never counted or refused.
 *     "user:alice" names a signed-in user.
 * @param blocked Addresses, CIDR ranges and caller ids that are refused with 403. This list takes
 *     precedence over exempt.
 * @param headers Response headers that report the allowance: any of x-ratelimit, github (Reset in
 *     epoch seconds) and ietf; or none.
 * @param zone Time zone whose calendar quotas follow, such as "Europe/Berlin".
 * @param maxWaiting Maximum number of requests that may wait on this node, for a leaky bucket's
 *     slot or until a timeout. Further requests are refused. Defaults to 2000, or to 2 for each MB
 *     of heap if the heap is under 1 GB.
 * @param redis How Redis is used. The connection comes from spring.data.redis.
 * @param memory The in-memory store, which is also the fallback during an outage.
 */
@ConfigurationProperties("ratelimit")
public record RateLimitProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("redis") StoreType store,
    @DefaultValue Map<String, List<String>> tiers,
    @Nullable String defaultTier,
    @DefaultValue Map<String, PolicySettings> policies,
    @DefaultValue Defaults defaults,
    @DefaultValue Map<String, ClientSettings> clients,
    @DefaultValue("X-API-Key") String apiKeyHeader,
    @DefaultValue Map<String, ApiKey> apiKeys,
    @DefaultValue("1m") @DurationUnit(ChronoUnit.SECONDS) Duration apiKeyCacheTtl,
    @DefaultValue("tier") String tierClaim,
    @Nullable String usagePath,
    @DefaultValue List<String> trustedProxies,
    @Nullable String clientAddressHeader,
    @DefaultValue List<String> exempt,
    @DefaultValue List<String> blocked,
    @DefaultValue("x-ratelimit") List<String> headers,
    @DefaultValue("UTC") ZoneId zone,
    @Nullable Integer maxWaiting,
    @DefaultValue Redis redis,
    @DefaultValue Memory memory) {

  public RateLimitProperties {
    // A .properties file keeps the spaces at the end of a line.
    apiKeyHeader = apiKeyHeader.strip();
    tierClaim = tierClaim.strip();
  }

  public enum StoreType {
    /** Shared by all nodes. */
    REDIS,
    /** For one node, development and tests. */
    MEMORY
  }

  public enum ClockSource {
    /** Redis's own clock, on which all nodes agree. */
    SERVER,
    /** Each node's clock, for a Redis that refuses TIME. */
    APPLICATION
  }

  /**
   * One policy.
   *
   * @param paths Path patterns, each with an optional method in front, such as "POST /login".
   * @param excludePaths Path patterns that the policy does not cover.
   * @param limits Limits of the tiers that are not listed, such as "10/min, 100/day".
   * @param tiers Limits by tier.
   * @param key What the policy keeps a separate count for: caller, user, claim:name, username, ip,
   *     global, route, header:name, param:name or path:variable. The last three may be followed by
   *     ignore-case. A list combines them.
   * @param costs Costs for requests that do not cost 1. The first matching entry wins.
   * @param algorithm Algorithm that enforces the rate limits.
   * @param onStoreFailure How requests are decided during a Redis outage.
   * @param consistency Whether Redis makes every decision (exact), or nodes may decide locally,
   *     which is faster (leased or async).
   * @param shadow Whether the policy only counts and reports, without refusing any request.
   * @param countStatus Response statuses that are counted, such as "401, 403" or "2xx". Other
   *     responses are refunded. Defaults to all.
   * @param ban Temporary ban for a key that is refused repeatedly.
   * @param warnAt Percentages of a quota at which QuotaNearlyUsed is published, such as "80%,
   *     100%", or "none". Defaults to 80%.
   */
  public record PolicySettings(
      @Nullable List<String> paths,
      @DefaultValue List<String> excludePaths,
      @Nullable List<String> limits,
      @DefaultValue Map<String, List<String>> tiers,
      @DefaultValue("caller") List<String> key,
      @DefaultValue List<Cost> costs,
      @Nullable Algorithm algorithm,
      @Nullable OnStoreFailure onStoreFailure,
      @Nullable Consistency consistency,
      @Nullable Boolean shadow,
      @DefaultValue List<String> countStatus,
      @Nullable BanSettings ban,
      @Nullable List<String> warnAt) {

    /** Returns the settings of a policy that has only these limits. */
    static PolicySettings of(@Nullable List<String> limits) {
      return new PolicySettings(
          null, List.of(), limits, Map.of(), List.of(), List.of(), null, null, null, null,
          List.of(), null, null);
    }
  }

  /**
   * A ban.
   *
   * @param after Number of refusals after which a key is banned.
   * @param within Period within which those refusals must occur.
   * @param duration How long the key is banned.
   */
  public record BanSettings(
      @Nullable String after, @Nullable String within, @Nullable String duration) {}

  /**
   * The cost of some requests.
   *
   * @param paths Path patterns, each with an optional method in front.
   * @param cost What such a request costs.
   */
  public record Cost(@DefaultValue List<String> paths, @Nullable String cost) {}

  /**
   * Settings for every policy.
   *
   * @param algorithm Algorithm that enforces the rate limits.
   * @param onStoreFailure How requests are decided during a Redis outage.
   * @param consistency Whether Redis makes every decision (exact), or nodes may decide locally,
   *     which is faster (leased or async).
   * @param shadow Whether policies only count and report, without refusing any request.
   */
  public record Defaults(
      @DefaultValue("token-bucket") Algorithm algorithm,
      @DefaultValue("local") OnStoreFailure onStoreFailure,
      @DefaultValue("exact") Consistency consistency,
      @DefaultValue("false") boolean shadow) {}

  /**
   * The calls to one API.
   *
   * @param urls URL patterns, each with an optional method in front, such as
   *     "https://api.example.com/**".
   * @param limits The provider's limits as it publishes them, such as "10/s, 5 concurrent".
   * @param key What to keep a separate count for: global, or header:name for each value of that
   *     request header. A list combines headers.
   * @param maxWait Maximum time that a request waits, including its retries.
   * @param maxPause Maximum pause that a response from the provider can cause.
   * @param maxRetries Maximum number of retries for a request that the provider refuses with 429.
   */
  public record ClientSettings(
      @DefaultValue List<String> urls,
      @DefaultValue List<String> limits,
      @DefaultValue("global") List<String> key,
      @DefaultValue("30s") @DurationUnit(ChronoUnit.SECONDS) Duration maxWait,
      @DefaultValue("1h") @DurationUnit(ChronoUnit.SECONDS) Duration maxPause,
      @DefaultValue("3") int maxRetries) {}

  /**
   * One API key.
   *
   * @param key The key itself, best given as a placeholder.
   * @param sha256 The key's SHA-256 in hex, instead of the key.
   * @param tier Its owner's tier.
   * @param billingAnchor Date or instant on which its owner's monthly quotas reset, such as
   *     2026-03-17.
   */
  public record ApiKey(
      @Nullable String key,
      @Nullable String sha256,
      @Nullable String tier,
      @Nullable String billingAnchor) {
    @Override
    public String toString() {
      return "ApiKey[tier=" + tier + "]";
    }
  }

  /**
   * How Redis is used.
   *
   * @param keyPrefix Prefix of every Redis key. Applications with the same prefix share their
   *     counts. Defaults to spring.application.name.
   * @param sharded Whether keys need hash tags, as on a Cluster or behind a sharding proxy.
   * @param spreadGlobal Whether a sharded Redis keeps each global policy in a slot chosen by its
   *     name. Changing this resets the counts of those policies.
   * @param timeout Maximum time that a request waits for Redis, including connecting and queueing.
   * @param clock Clock that limits are measured by: Redis's (server) or each node's (application).
   * @param syncInterval How often a node polls for overrides and resets made on other nodes.
   */
  public record Redis(
      @Nullable String keyPrefix,
      @DefaultValue("auto") Sharded sharded,
      boolean spreadGlobal,
      @DefaultValue("250ms") Duration timeout,
      @DefaultValue("server") ClockSource clock,
      @DefaultValue("500ms") Duration syncInterval) {}

  /**
   * The in-memory store.
   *
   * @param maxKeys Maximum number of counts in memory. There is one for each caller and limit. When
   *     the store is full, it evicts the counts with the most allowance left.
   * @param maxSize Maximum heap space for counts. Defaults to a quarter of the heap.
   */
  public record Memory(@DefaultValue("250000") long maxKeys, @Nullable DataSize maxSize) {}
}
