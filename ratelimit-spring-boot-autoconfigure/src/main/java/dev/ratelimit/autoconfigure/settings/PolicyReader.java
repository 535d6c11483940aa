package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.autoconfigure.settings.RateLimitProperties.PolicySettings;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.limit.PeriodParser;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.StatusMatcher;
import dev.ratelimit.policy.Threshold;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns one policy's settings into a policy, or says what is wrong with them. */
final class PolicyReader {

  private final String name;
  private final String prefix;
  private final PolicySettings settings;
  private final RateLimitProperties properties;
  private final LimitParser parser;

  PolicyReader(String name, PolicySettings settings, RateLimitProperties properties) {
    this.name = Names.canonical(name).equals(Policy.PLAN) ? Policy.PLAN : name;
    this.prefix = "ratelimit.policies." + name + ".";
    this.settings = settings;
    this.properties = properties;
    this.parser =
        new LimitParser(
            requireNonNullElse(settings.algorithm(), properties.defaults().algorithm()),
            properties.zone());
  }

  /** Returns the policy and its paths. A policy that only code uses has no paths. */
  PathPolicy read(Tiers tiers) {
    boolean plan = name.equals(Policy.PLAN);
    List<Route> paths =
        each(
            "paths",
            requireNonNullElse(settings.paths(), plan ? List.of("/**") : List.of()),
            Route::limited);
    if (paths.isEmpty() && (!settings.costs().isEmpty() || !settings.excludePaths().isEmpty())) {
      throw new InvalidSettingException(
          prefix + "paths",
          null,
          "A policy with costs or exclude-paths must also have paths. Add them, as in /api/**.");
    }
    List<KeyPart> key = key(paths);
    Policy.Behavior behavior =
        new Policy.Behavior(
            key,
            parser.algorithm(),
            requireNonNullElse(settings.onStoreFailure(), properties.defaults().onStoreFailure()),
            consistency(key),
            requireNonNullElse(settings.shadow(), properties.defaults().shadow()),
            new StatusMatcher(
                each("count-status", settings.countStatus(), StatusMatcher::parseOne)),
            ban(),
            settings.warnAt() == null
                ? List.of(Threshold.DEFAULT)
                : InvalidSettingException.parsing(
                    prefix + "warn-at", String.join(", ", settings.warnAt()), Threshold::parseAll));
    Map<String, Limits> byTier = new HashMap<>();
    (plan ? properties.tiers() : settings.tiers())
        .forEach(
            (tier, texts) ->
                byTier.putIfAbsent(
                    tiers.resolve(tier),
                    limits((plan ? "ratelimit." : prefix) + "tiers." + tier, texts)));
    Limits others = limitsOfUnlistedTiers(byTier, tiers);
    Policy policy =
        new Policy(
            name,
            Names.canonical(name),
            behavior,
            tiers,
            tier -> byTier.getOrDefault(tier, others));
    return new PathPolicy(
        policy,
        paths,
        each("exclude-paths", settings.excludePaths(), Route::excluded),
        IntStream.range(0, settings.costs().size()).mapToObj(this::cost).toList(),
        phase(key, !byTier.isEmpty()));
  }

  private PathPolicy.Phase phase(List<KeyPart> key, boolean hasTiers) {
    if (!KeyPart.includes(key, KeyPart.Kind.USERNAME)) {
      return key.equals(KeyPart.IP) && !hasTiers
          ? PathPolicy.Phase.BEFORE_AUTHENTICATION
          : PathPolicy.Phase.AFTER_AUTHENTICATION;
    } else if (hasTiers
        || KeyPart.includes(key, KeyPart.Kind.USER)
        || KeyPart.includes(key, KeyPart.Kind.CLAIM)) {
      throw new InvalidSettingException(
          prefix + "key",
          String.join(", ", settings.key()),
          "'key: username' is counted before anyone is signed in, so the policy cannot have tiers, or count by 'user' or 'claim'. Set its limits, and move those settings to another policy.");
    }
    return PathPolicy.Phase.LOGIN;
  }

  /** A successful login clears a count in the store, which other nodes' leases would not notice. */
  private Consistency consistency(List<KeyPart> key) {
    if (!KeyPart.includes(key, KeyPart.Kind.USERNAME)) {
      return requireNonNullElse(settings.consistency(), properties.defaults().consistency());
    } else if (settings.consistency() != null && settings.consistency() != Consistency.EXACT) {
      throw new InvalidSettingException(
          prefix + "consistency",
          settings.consistency(),
          "A policy with 'key: username' is always exact. Remove this setting.");
    }
    return Consistency.EXACT;
  }

  private Limits limitsOfUnlistedTiers(Map<String, Limits> byTier, Tiers tiers) {
    Limits limits =
        settings.limits() != null
            ? limits(prefix + "limits", settings.limits())
            : byTier.get(tiers.defaultTier());
    if (limits == null) {
      throw new InvalidSettingException(
          prefix + "limits",
          null,
          "The policy has no limits for the default tier '%s'. Set limits, as in 100/min, or list that tier under %stiers."
              .formatted(tiers.defaultTier(), name.equals(Policy.PLAN) ? "ratelimit." : prefix));
    }
    return limits;
  }

  private @Nullable BanRule ban() {
    RateLimitProperties.BanSettings ban = settings.ban();
    if (ban == null) {
      return null;
    }
    String after = requireNonNullElse(ban.after(), "").strip();
    if (!after.matches("[1-9]\\d{0,4}") || Long.parseLong(after) > SlidingLog.MAX_CAPACITY) {
      throw new InvalidSettingException(
          prefix + "ban.after",
          ban.after(),
          "Give a number of refusals from 1 to " + SlidingLog.MAX_CAPACITY + ".");
    }
    return new BanRule(
        Long.parseLong(after),
        period("ban.within", ban.within()),
        period("ban.duration", ban.duration()));
  }

  private Duration period(String setting, @Nullable String text) {
    if (text == null) {
      throw new InvalidSettingException(prefix + setting, null, "Give a time, such as 15m.");
    }
    return InvalidSettingException.parsing(
        prefix + setting,
        text,
        written -> PeriodParser.parse(written.strip().toLowerCase(Locale.ROOT)));
  }

  private Limits limits(String setting, List<String> texts) {
    // The binder splits the text at every comma, including the one in 2,000.
    String written =
        String.join(", ", texts).replaceAll("(?<=^\\d{1,3}|, \\d{1,3}), (?=\\d{3})", ",");
    return InvalidSettingException.parsing(setting, written, parser::parse);
  }

  private List<KeyPart> key(List<Route> paths) {
    List<KeyPart> key = each("key", settings.key(), KeyPart::parse);
    for (KeyPart part : key) {
      if (part.kind() == KeyPart.Kind.PATH
          && !paths.isEmpty()
          && paths.stream().noneMatch(route -> route.captures(part.name()))) {
        throw new InvalidSettingException(
            prefix + "key",
            part,
            "None of the paths has that variable. Write one like /api/{" + part.name() + "}/**.");
      }
    }
    return key.isEmpty() ? KeyPart.CALLER : key;
  }

  private PathPolicy.Cost cost(int index) {
    RateLimitProperties.Cost cost = settings.costs().get(index);
    String setting = "costs[" + index + "].";
    if (cost.paths().isEmpty()) {
      throw new InvalidSettingException(
          prefix + setting + "paths",
          null,
          "List the requests that have this cost, as in POST /api/search.");
    }
    String amount = requireNonNullElse(cost.cost(), "").strip();
    if (!amount.matches("\\d{1,13}")) {
      throw new InvalidSettingException(
          prefix + setting + "cost", cost.cost(), "Use a whole number, 0 or more.");
    }
    return new PathPolicy.Cost(
        each(setting + "paths", cost.paths(), Route::limited), Long.parseLong(amount));
  }

  private <T> List<T> each(String setting, List<String> texts, Function<String, T> parse) {
    return texts.stream()
        .map(text -> InvalidSettingException.parsing(prefix + setting, text, parse))
        .toList();
  }
}
