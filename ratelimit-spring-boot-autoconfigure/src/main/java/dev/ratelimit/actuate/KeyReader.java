package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.engine.KeyPart;
import dev.ratelimit.engine.Operations;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.store.Subject;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Reads the key that an operator names: a {@linkplain Subject#label label}, or a bare name. */
final class KeyReader {

  private static final int LONGEST_KEY = 16_384;

  private static final Pattern RANGE =
      Pattern.compile("(\\d+\\.|\\p{XDigit}*:)[\\p{XDigit}.:]*/\\d{1,3}");

  /** What a bare name can stand for under {@code key: caller}. */
  private static final List<Subject.Kind> NAMED =
      List.of(Subject.Kind.CALLER, Subject.Kind.USER, Subject.Kind.VALUE);

  private final Operations operations;
  private final SettingsView settings;

  KeyReader(Operations operations, SettingsView settings) {
    this.operations = operations;
    this.settings = settings;
  }

  /**
   * Returns the subject.
   *
   * @param mayGuess whether a bare name may stand for a user or a value, if only that is in use. A
   *     client chooses those names, so nothing is granted on a guess.
   * @throws IllegalArgumentException whose message is the mend
   */
  Subject read(Policy policy, @Nullable String typed, boolean mayGuess) {
    List<KeyPart> parts = policy.behavior().key();
    String key = requireNonNullElse(typed, "").strip();
    boolean everyone = key.equalsIgnoreCase(Subject.EVERYONE.label());
    if (parts.equals(KeyPart.GLOBAL)) {
      Assert.isTrue(
          everyone || key.isEmpty(),
          "This policy counts everyone together. Its only key is 'global'.");
      return Subject.EVERYONE;
    } else if (everyone && parts.equals(KeyPart.CALLER)) {
      // What an annotated method counts outside of a request.
      Assert.isTrue(
          operations.isInUse(policy, Subject.EVERYONE),
          "This policy counts each caller apart. Name one.");
      return Subject.EVERYONE;
    } else if (key.isEmpty() || key.length() > LONGEST_KEY) {
      throw new IllegalArgumentException(
          "Give a key of up to 16,384 characters, such as acme, user:alice or 203.0.113.7.");
    }
    Subject seen = operations.topKeys().find(policy, key);
    if (seen != null) {
      return seen;
    }
    String[] texts = key.split(Pattern.quote(Subject.SEPARATOR), parts.size());
    if (texts.length == parts.size() && parts.size() > 1) {
      return Subject.combining(
          IntStream.range(0, texts.length)
              .mapToObj(i -> part(texts[i].strip(), parts.get(i)))
              .toList());
    } else if (parts.size() > 1 && prefixOf(key) == null) {
      throw new IllegalArgumentException(
          "This policy counts by %s. Give each part, with %s between them."
              .formatted(parts, Subject.SEPARATOR));
    }
    Subject subject = part(key, parts.get(0));
    boolean certain =
        subject.kind() != Subject.Kind.CALLER
            || prefixOf(key) != null
            || settings.apiKeyOwner(key) != null;
    return certain ? subject : byUse(policy, subject, key, mayGuess);
  }

  private Subject byUse(Policy policy, Subject caller, String name, boolean mayGuess) {
    List<Subject> inUse =
        NAMED.stream()
            .map(kind -> new Subject(kind, name))
            .filter(subject -> operations.isInUse(policy, subject))
            .toList();
    if (inUse.equals(List.of(caller)) || (inUse.isEmpty() && !policy.countsArguments())) {
      return caller;
    } else if (inUse.size() <= 1 && mayGuess) {
      return inUse.isEmpty() ? new Subject(Subject.Kind.VALUE, name) : inUse.get(0);
    }
    throw new IllegalArgumentException(
        "Say whom you mean, with caller:, user: or value: in front. In use with that name: "
            + inUse.stream().map(subject -> subject.kind().prefix()).toList()
            + ".");
  }

  private Subject part(String text, KeyPart part) {
    Subject.Kind written = prefixOf(text);
    String name = written == null ? text : text.substring(written.prefix().length()).strip();
    Assert.isTrue(
        written != null || settings.address(name) != null || !RANGE.matcher(name).matches(),
        "A key is one address. Put a range in ratelimit.blocked or ratelimit.exempt.");
    Subject.Kind kind = written != null ? written : kindOf(part, name);
    if (kind == Subject.Kind.EVERYONE) {
      return Subject.EVERYONE;
    } else if (kind == Subject.Kind.ADDRESS) {
      Subject address = settings.address(name);
      Assert.isTrue(address != null, "The key must be an address, such as 203.0.113.7.");
      return address;
    }
    Assert.isTrue(
        written != Subject.Kind.VALUE || !name.matches("#\\p{XDigit}{12}"),
        "This node has not seen that masked key lately. Give the value itself, or ask another node.");
    Assert.isTrue(kind == Subject.Kind.ROUTE || !name.isEmpty(), "Put a name after the colon.");
    Caller owner = kind == Subject.Kind.CALLER ? settings.apiKeyOwner(name) : null;
    return owner == null ? Subject.labelled(kind, name) : new Subject(kind, owner.id());
  }

  private Subject.Kind kindOf(KeyPart part, String name) {
    return switch (part.kind()) {
      case CALLER -> settings.address(name) == null ? Subject.Kind.CALLER : Subject.Kind.ADDRESS;
      case IP -> Subject.Kind.ADDRESS;
      case GLOBAL -> Subject.Kind.EVERYONE;
      case ROUTE -> Subject.Kind.ROUTE;
      case HEADER, PARAM, PATH -> Subject.Kind.VALUE;
    };
  }

  private static Subject.@Nullable Kind prefixOf(String text) {
    return Arrays.stream(Subject.Kind.values())
        .filter(
            kind ->
                kind.prefix().endsWith(":")
                    && StringUtils.startsWithIgnoreCase(text, kind.prefix()))
        .findFirst()
        .orElse(null);
  }
}
