package dev.ratelimit.store;

import java.util.List;

/**
 * Whom or what a count belongs to. Subjects of different kinds never share one, so a user cannot
 * spend a customer's allowance by taking its name.
 */
public record Subject(Kind kind, String id) {

  /** Longer ids are replaced by their digest, which is longer than this and so equals no id. */
  private static final int LONGEST_PLAIN_ID = 63;

  public static final Subject EVERYONE = new Subject(Kind.EVERYONE, "");

  /** Where an id comes from. */
  public enum Kind {
    /** An API key's id, or an id from the application's own code. */
    CALLER('c'),
    USER('u'),
    ADDRESS('a'),
    /** Text that a client chose: a header, a parameter or an argument. */
    VALUE('v'),
    ROUTE('r'),
    COMBINED('+'),
    EVERYONE('*');

    /** Part of the stored format. */
    private final char tag;

    Kind(char tag) {
      this.tag = tag;
    }

    /** Returns whether unrelated clients spend from one count. */
    public boolean isShared() {
      return this == ROUTE || this == EVERYONE;
    }
  }

  public Subject {
    if (id.length() > LONGEST_PLAIN_ID) {
      id = Sha256.hex(id);
    }
  }

  /** Returns the subject that stands for all of {@code parts} together. */
  public static Subject combining(List<Subject> parts) {
    if (parts.size() == 1) {
      return parts.get(0);
    }
    StringBuilder id = new StringBuilder();
    for (Subject part : parts) {
      id.append(part.id.length()).append(part.qualifiedId());
    }
    return new Subject(Kind.COMBINED, id.toString());
  }

  /** Returns a text that no other subject has. */
  public String qualifiedId() {
    return kind.tag + id;
  }

  /** Leaves the id out, since it may be a secret. */
  @Override
  public String toString() {
    return kind.name();
  }
}
