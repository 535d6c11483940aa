package dev.ratelimit.store;

import dev.ratelimit.support.Sha256;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The owner of a count. Keys of different kinds never share a count, so a user cannot spend a
 * customer's allowance by choosing the same name.
 */
public final class LimitKey {

  /**
   * Longer ids are replaced by their digest. A digest has 64 characters, so it cannot collide with
   * a plain id.
   */
  private static final int LONGEST_PLAIN_ID = 63;

  private static final int MASK_DIGITS = 12;

  /** Stands between the parts of a label. */
  public static final String SEPARATOR = "|";

  public static final LimitKey EVERYONE = new LimitKey(Kind.EVERYONE, "");

  /** Where an id comes from. */
  public enum Kind {
    /** An API key's id, or an id from the application's own code. */
    CALLER('c', "caller:"),
    USER('u', "user:"),
    ADDRESS('a', "ip:"),
    /** Text that a client chose: a header, a parameter or an argument. */
    VALUE('v', "value:"),
    ROUTE('r', "route:"),
    COMBINED('+', ""),
    EVERYONE('*', "global");

    /** Part of the stored format. */
    private final char tag;

    private final String prefix;

    Kind(char tag, String prefix) {
      this.tag = tag;
      this.prefix = prefix;
    }

    /** Returns how labels of this kind begin. */
    public String prefix() {
      return prefix;
    }

    /** Returns whether unrelated clients spend from one count. */
    public boolean isShared() {
      return this == ROUTE || this == EVERYONE;
    }
  }

  private final Kind kind;
  private final String id;

  /**
   * A route's id in full, or the scope of a global policy. The application chose it, not a client.
   */
  private final @Nullable String name;

  private final List<LimitKey> parts;

  private volatile byte @Nullable [] digest;

  public LimitKey(Kind kind, String id) {
    this(kind, shortened(id), kind == Kind.ROUTE ? id : null, List.of());
  }

  private LimitKey(Kind kind, String id, @Nullable String name, List<LimitKey> parts) {
    this.kind = kind;
    this.id = id;
    this.name = name;
    this.parts = parts;
  }

  /** Returns the caller or user whose {@link #label} is the kind's prefix followed by this name. */
  public static LimitKey labelled(Kind kind, String name) {
    return name.matches("#[0-9a-f]{64}")
        ? new LimitKey(kind, name.substring(1), null, List.of())
        : new LimitKey(kind, name);
  }

  /** Returns a key that equals {@link #EVERYONE}, but lets a store choose the shard by policy. */
  public static LimitKey everyoneUnder(String policyScope) {
    return new LimitKey(Kind.EVERYONE, "", policyScope, List.of());
  }

  /** Returns the key that stands for all of {@code parts} together. */
  public static LimitKey combining(List<LimitKey> parts) {
    if (parts.size() == 1) {
      return parts.get(0);
    }
    StringBuilder id = new StringBuilder();
    for (LimitKey part : parts) {
      id.append(part.id.length()).append(part.qualifiedId());
    }
    return new LimitKey(Kind.COMBINED, shortened(id.toString()), null, parts);
  }

  public Kind kind() {
    return kind;
  }

  public String id() {
    return id;
  }

  /**
   * Returns the scope of the policy for a key from {@link #everyoneUnder}, and otherwise the id.
   */
  public String idOrScope() {
    return kind == Kind.EVERYONE && name != null ? name : id;
  }

  /** Returns an equal key in the same shard, without the data that only {@link #label} needs. */
  public LimitKey compact() {
    return new LimitKey(kind, id, kind == Kind.EVERYONE ? name : null, List.of());
  }

  /** Returns a text that no other key has. */
  public String qualifiedId() {
    return kind.tag + id;
  }

  /** Returns the SHA-256 of {@link #qualifiedId}. The caller must not change it. */
  public byte[] digest() {
    byte[] known = digest;
    if (known == null) {
      known = Sha256.of(qualifiedId());
      digest = known;
    }
    return known;
  }

  /** As {@link #qualifiedId}, but with no secret in it. Part of the stored format. */
  public String reference() {
    return reference(kind, id);
  }

  /** Returns the {@link #reference} of the key with this {@link #id}. */
  public static String reference(Kind kind, String id) {
    return kind.tag + idInReference(kind, id);
  }

  /** Returns the id, or its digest if a client chose it, because it may then be a secret. */
  public static String idInReference(Kind kind, String id) {
    return kind == Kind.VALUE || kind == Kind.COMBINED ? Sha256.hex(id) : id;
  }

  /** Returns the key's name for operators. Values that a client chose are masked. */
  public String label() {
    return switch (kind) {
      case COMBINED -> parts.stream().map(LimitKey::label).collect(Collectors.joining(SEPARATOR));
      case VALUE -> kind.prefix + "#" + Sha256.hex(id).substring(0, MASK_DIGITS);
      case ROUTE -> kind.prefix + name;
      case CALLER, USER, ADDRESS, EVERYONE ->
          kind.prefix + (id.length() > LONGEST_PLAIN_ID ? "#" : "") + id;
    };
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LimitKey limitKey && kind == limitKey.kind && id.equals(limitKey.id);
  }

  @Override
  public int hashCode() {
    return id.hashCode() * 31 + kind.tag;
  }

  /** Leaves the id out, since it may be a secret. */
  @Override
  public String toString() {
    return kind.name();
  }

  private static String shortened(String id) {
    return id.length() > LONGEST_PLAIN_ID ? Sha256.hex(id) : id;
  }
}
