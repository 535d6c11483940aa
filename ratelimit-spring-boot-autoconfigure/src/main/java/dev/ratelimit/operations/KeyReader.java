package dev.ratelimit.operations;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Reads the key that an operator names: a {@linkplain LimitKey#label label}, or a bare name. */
final class KeyReader {

  private static final int LONGEST_KEY = 16_384;

  private static final String GIVE_A_KEY =
      "Give a key of up to 16,384 characters, such as acme, user:alice or 203.0.113.7.";
  private static final Pattern RANGE =
      Pattern.compile("(\\d+\\.|\\p{XDigit}*:)[\\p{XDigit}.:]*/\\d{1,3}");

  /** What a bare name can stand for under {@code key: caller}. */
  private static final List<LimitKey.Kind> NAMED =
      List.of(LimitKey.Kind.CALLER, LimitKey.Kind.USER, LimitKey.Kind.VALUE);

  private final LimiterAdmin admin;
  private final SettingsView settings;

  KeyReader(LimiterAdmin admin, SettingsView settings) {
    this.admin = admin;
    this.settings = settings;
  }

  /**
   * Returns the key.
   *
   * @param mayGuess whether a bare name may stand for a user or a value, if only that is in use.
   *     Clients choose those names, so it is false when an override is set.
   * @throws IllegalArgumentException with a message that says what to write instead
   */
  LimitKey read(Policy policy, @Nullable String typed, boolean mayGuess) {
    List<KeyPart> parts = policy.behavior().key();
    String key = requireNonNullElse(typed, "").strip();
    boolean everyone = key.equalsIgnoreCase(LimitKey.EVERYONE.label());
    if (parts.equals(KeyPart.GLOBAL)) {
      Assert.isTrue(
          everyone || key.isEmpty(),
          "This policy counts everyone together. Its only key is 'global'.");
      return LimitKey.EVERYONE;
    } else if (everyone && parts.equals(KeyPart.CALLER)) {
      // An annotated method uses this key for calls outside of a request.
      Assert.isTrue(
          admin.isInUse(policy, LimitKey.EVERYONE),
          "This policy counts each caller separately. Give a caller as the key.");
      return LimitKey.EVERYONE;
    } else if (key.isEmpty() || key.length() > LONGEST_KEY) {
      throw new IllegalArgumentException(GIVE_A_KEY);
    }
    LimitKey seen = admin.topKeys().find(policy, key);
    if (seen != null) {
      return seen;
    }
    String[] texts = key.split(Pattern.quote(LimitKey.SEPARATOR), parts.size());
    if (texts.length == parts.size() && parts.size() > 1) {
      return LimitKey.combining(
          IntStream.range(0, texts.length)
              .mapToObj(i -> part(texts[i].strip(), parts.get(i)))
              .toList());
    } else if (parts.size() > 1 && prefixOf(key) == null) {
      throw new IllegalArgumentException(
          "This policy counts by %s. Give each part, with %s between them."
              .formatted(parts, LimitKey.SEPARATOR));
    }
    LimitKey limitKey = part(key, parts.get(0));
    boolean certain =
        limitKey.kind() != LimitKey.Kind.CALLER
            || prefixOf(key) != null
            || settings.apiKeyOwner(key) != null;
    return certain ? limitKey : disambiguate(policy, limitKey, key, mayGuess);
  }

  /**
   * Returns the caller, user or address of that name. A bare name is a user's if only that is in
   * use.
   */
  LimitKey readCaller(List<Policy> policies, String typed) {
    String key = typed.strip();
    Assert.isTrue(!key.isEmpty() && key.length() <= LONGEST_KEY, GIVE_A_KEY);
    LimitKey named = part(key, KeyPart.CALLER.get(0));
    if (named.kind() != LimitKey.Kind.CALLER
        || prefixOf(key) != null
        || settings.apiKeyOwner(key) != null) {
      return named;
    }
    try {
      return Stream.of(named, new LimitKey(LimitKey.Kind.USER, key))
          .filter(
              candidate -> policies.stream().anyMatch(policy -> admin.isInUse(policy, candidate)))
          .findFirst()
          .orElse(named);
    } catch (StoreException outage) {
      return named;
    }
  }

  private LimitKey disambiguate(Policy policy, LimitKey caller, String name, boolean mayGuess) {
    List<LimitKey> inUse =
        NAMED.stream()
            .map(kind -> new LimitKey(kind, name))
            .filter(limitKey -> admin.isInUse(policy, limitKey))
            .toList();
    if (inUse.equals(List.of(caller)) || (inUse.isEmpty() && !policy.countsArguments())) {
      return caller;
    } else if (inUse.size() <= 1 && mayGuess) {
      return inUse.isEmpty() ? new LimitKey(LimitKey.Kind.VALUE, name) : inUse.get(0);
    }
    throw new IllegalArgumentException(
        "The key is ambiguous. Put caller:, user: or value: in front of it."
            + (inUse.isEmpty()
                ? ""
                : " The prefixes in use with that name are "
                    + inUse.stream().map(limitKey -> limitKey.kind().prefix()).toList()
                    + "."));
  }

  private LimitKey part(String text, KeyPart part) {
    LimitKey.Kind written = prefixOf(text);
    String name = written == null ? text : text.substring(written.prefix().length()).strip();
    Assert.isTrue(
        written != null || settings.address(name) != null || !RANGE.matcher(name).matches(),
        "A key must be a single address. Put a range in ratelimit.blocked or ratelimit.exempt.");
    // At a login nobody is signed in yet, so user:ann can only mean the submitted name.
    boolean submitted = written == LimitKey.Kind.USER && part.kind() == KeyPart.Kind.USERNAME;
    LimitKey.Kind kind = written == null || submitted ? kindOf(part, name) : written;
    if (kind == LimitKey.Kind.EVERYONE) {
      return LimitKey.EVERYONE;
    } else if (kind == LimitKey.Kind.ADDRESS) {
      LimitKey address = settings.address(name);
      Assert.isTrue(address != null, "The key must be an address, such as 203.0.113.7.");
      return address;
    }
    Assert.isTrue(
        written != LimitKey.Kind.VALUE || !name.matches("#\\p{XDigit}{12}"),
        "This node has not seen that masked key lately. Give the value itself, or ask another node.");
    Assert.isTrue(kind == LimitKey.Kind.ROUTE || !name.isEmpty(), "Put a name after the colon.");
    Caller owner = kind == LimitKey.Kind.CALLER ? settings.apiKeyOwner(name) : null;
    return owner == null
        ? LimitKey.labelled(kind, kind == LimitKey.Kind.VALUE ? part.normalize(name) : name)
        : new LimitKey(kind, owner.id());
  }

  private LimitKey.Kind kindOf(KeyPart part, String name) {
    return switch (part.kind()) {
      case CALLER -> settings.address(name) == null ? LimitKey.Kind.CALLER : LimitKey.Kind.ADDRESS;
      case USER -> settings.address(name) == null ? LimitKey.Kind.USER : LimitKey.Kind.ADDRESS;
      case IP -> LimitKey.Kind.ADDRESS;
      case GLOBAL -> LimitKey.Kind.EVERYONE;
      case ROUTE -> LimitKey.Kind.ROUTE;
      case HEADER, PARAM, PATH, CLAIM, USERNAME -> LimitKey.Kind.VALUE;
    };
  }

  private static LimitKey.@Nullable Kind prefixOf(String text) {
    return Arrays.stream(LimitKey.Kind.values())
        .filter(
            kind ->
                kind.prefix().endsWith(":")
                    && StringUtils.startsWithIgnoreCase(text, kind.prefix()))
        .findFirst()
        .orElse(null);
  }
}
