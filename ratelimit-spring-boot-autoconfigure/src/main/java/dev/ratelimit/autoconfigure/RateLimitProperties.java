package dev.ratelimit.autoconfigure;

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
 * @param enabled Whether anything is limited. When off, RateLimiter allows every call.
 * @param store Where counts are kept.
 * @param tiers Limits of each tier in the built-in policy "plan", such as "100/min".
 * @param defaultTier Tier of callers with no tier or an unknown one. Defaults to "free", or else to
 *     the only tier.
 * @param policies Policies by name. The name "plan" holds the other settings of the tiers.
 * @param defaults Settings for every policy that does not have its own.
 * @param clients Limits on calls to other APIs, by a name for each.
 * @param apiKeyHeader Header that carries the API key. "Authorization" takes a bearer value.
 * @param apiKeys API keys by the id of their owner.
 * @param apiKeyCacheTtl How long the answers of an ApiKeyResolver and a ContractResolver are
 *     cached.
 * @param tierClaim JWT claim that holds the tier.
 * @param usagePath Path on which callers see their own usage, such as "/rate-limit". Off by
 *     default.
 * @param trustedProxies Addresses and CIDR ranges of the proxies that may name a client, or "none".
 *     Defaults to private ranges if the application has forwarding on.
 * @param clientAddressHeader Header in which trusted proxies name the client. Defaults to the one
 *     that the application reads, or X-Forwarded-For.
 * @param exempt Addresses, CIDR ranges and caller ids that are never counted or refused.
 *     "user:alice" names a signed-in user.
 * @param blocked Addresses, CIDR ranges and caller ids that get 403. It wins over exempt.
 * @param headers Response headers that report the allowance: any of x-ratelimit, github (Reset in
 *     epoch seconds) and ietf; or none.
 * @param zone Time zone whose calendar quotas follow, such as "Europe/Berlin".
 * @param maxWaiting Most requests that wait on this node, for a leaky bucket's slot or up to a
 *     timeout. More are refused. Defaults to 2000, and on a heap under 1 GB to 2 for each MB.
 * @param redis How Redis is used. The connection comes from spring.data.redis.
 * @param memory The store in the heap, which is also the fallback during an outage.
 */
@ConfigurationProperties("ratelimit")
record RateLimitProperties(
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

  RateLimitProperties {
    // A .properties file keeps the spaces at the end of a line.
    apiKeyHeader = apiKeyHeader.strip();
    tierClaim = tierClaim.strip();
  }

  enum StoreType {
    /** Shared by all nodes. */
    REDIS,
    /** For one node, development and tests. */
    MEMORY
  }

  enum ClockSource {
    /** Redis's own clock, on which all nodes agree. */
    SERVER,
    /** Each node's clock, for a Redis that refuses TIME. */
    APPLICATION
  }

  /**
   * One policy.
   *
   * @param paths Path patterns, each with an optional method in front, such as "POST /login".
   * @param excludePaths Path patterns that are left out.
   * @param limits Limits of the tiers that are not listed, such as "10/min, 100/day".
   * @param tiers Limits by tier.
   * @param key What is counted: caller, user, claim:name, username, ip, global, route, header:name,
   *     param:name or path:variable. The last three may be followed by ignore-case. A list combines
   *     them.
   * @param costs What requests cost, if not 1. The first matching entry wins.
   * @param algorithm How rates are enforced.
   * @param onStoreFailure What happens while Redis does not answer.
   * @param consistency Whether nodes may decide by themselves, for speed.
   * @param shadow Whether it only counts and reports, and refuses nothing.
   * @param countStatus Statuses that count, such as "401, 403" or "2xx". Other responses are
   *     refunded. Defaults to all.
   * @param ban Shuts out a key that keeps being refused.
   * @param warnAt Shares of a quota at which QuotaNearlyUsed is published, such as "80%, 100%", or
   *     "none". Defaults to 80%.
   */
  record PolicySettings(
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
   * @param after Number of refusals that shuts a key out.
   * @param within Time in which they must fall.
   * @param duration How long the key is banned.
   */
  record BanSettings(@Nullable String after, @Nullable String within, @Nullable String duration) {}

  /**
   * The cost of some requests.
   *
   * @param paths Path patterns, each with an optional method in front.
   * @param cost What such a request costs.
   */
  record Cost(@DefaultValue List<String> paths, @Nullable String cost) {}

  /**
   * Settings for every policy.
   *
   * @param algorithm How rates are enforced.
   * @param onStoreFailure What happens while Redis does not answer.
   * @param consistency Whether nodes may decide by themselves, for speed.
   * @param shadow Whether policies only count and report, and refuse nothing.
   */
  record Defaults(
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
   * @param key What is counted: global, or header:name for a limit on each value of that request
   *     header. A list combines headers.
   * @param maxWait Longest time that a request waits, its retries included.
   * @param maxPause Longest pause that one of the provider's responses can cause.
   * @param maxRetries How often a request that is refused with 429 is sent again.
   */
  record ClientSettings(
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
  record ApiKey(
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
   * @param keyPrefix Start of every key. Applications share counts if they share it. Defaults to
   *     spring.application.name.
   * @param sharded Whether keys need hash tags, as on a Cluster or behind a sharding proxy.
   * @param spreadGlobal Whether a sharded Redis keeps each global policy in a slot chosen by its
   *     name. Changing it starts their counts afresh.
   * @param timeout Longest time that a request waits on Redis, connecting and queueing included.
   * @param clock Whose clock decides.
   * @param syncInterval How often a node looks for overrides and resets made on other nodes.
   */
  record Redis(
      @Nullable String keyPrefix,
      @DefaultValue("auto") Sharded sharded,
      boolean spreadGlobal,
      @DefaultValue("250ms") Duration timeout,
      @DefaultValue("server") ClockSource clock,
      @DefaultValue("500ms") Duration syncInterval) {}

  /**
   * The store in the heap.
   *
   * @param maxKeys Most counts that it holds, one for each caller and limit. Beyond that, those
   *     with the most allowance left are dropped.
   * @param maxSize Most heap that its counts take. Defaults to a quarter of the heap.
   */
  record Memory(@DefaultValue("250000") long maxKeys, @Nullable DataSize maxSize) {}
}
