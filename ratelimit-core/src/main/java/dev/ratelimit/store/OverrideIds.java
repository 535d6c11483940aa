package dev.ratelimit.store;

import dev.ratelimit.support.Names;
import dev.ratelimit.support.Sha256;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The ids of the items that one key has under one policy: a digest of both, and a letter for the
 * kind of item. Part of the stored format.
 */
public record OverrideIds(String digest) {

  private static final int DIGITS = 32;
  private static final Pattern FORMAT_ONE = Pattern.compile("override:[0-9a-f]{32}");

  /** Takes a policy's handle and a key's {@link LimitKey#reference}. */
  public static OverrideIds of(String policy, String reference) {
    return new OverrideIds(
        Sha256.hex(Names.canonical(policy) + " " + reference).substring(0, DIGITS));
  }

  /**
   * Returns the ids of the key that this item belongs to, or null if the item is not part of an
   * override.
   */
  public static @Nullable OverrideIds ofItem(String id) {
    return id.length() == DIGITS + 1 ? new OverrideIds(id.substring(0, DIGITS)) : null;
  }

  /** Returns the ids for an item of format 1, or null if it is not an override. */
  public static @Nullable OverrideIds ofFormatOne(String id) {
    return FORMAT_ONE.matcher(id).matches()
        ? new OverrideIds(id.substring(id.length() - DIGITS))
        : null;
  }

  /** Returns the page of an item, which is the same for all items of a key. */
  public static int pageOf(String id) {
    return Integer.parseInt(id, 0, 3, 16) % OverrideStore.PAGES;
  }

  public String permanent() {
    return digest + "p";
  }

  public String temporary() {
    return digest + "t";
  }

  /**
   * Returns the permanent id if the lifetime or end is {@link CheckResult#NEVER}, and otherwise the
   * temporary id.
   */
  public String forLifetime(long micros) {
    return micros == CheckResult.NEVER ? permanent() : temporary();
  }

  /** Returns the id of the item that says what has been imported from format 1. */
  public String imported() {
    return digest + "i";
  }
}
