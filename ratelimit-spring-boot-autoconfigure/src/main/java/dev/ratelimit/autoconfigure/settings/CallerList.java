package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.Caller;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import dev.ratelimit.web.address.AddressRanges;
import inet.ipaddr.IPAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code ratelimit.exempt} or {@code ratelimit.blocked}, parsed.
 *
 * @param named the callers and users that the list names unambiguously
 * @param possibleUsers the ids without a prefix, read as user names. They apply only if the
 *     application has no resolver, which could give a caller the same id
 */
public record CallerList(
    AddressRanges addresses, Set<LimitKey> named, Set<LimitKey> possibleUsers) {
  private static final Pattern PREFIXED = Pattern.compile("(?is)(user|caller)\\s*:\\s*(.*)");

  /**
   * Deliberately broad. A malformed address that passed for an id would silently match nobody, or a
   * user of that name.
   */
  private static final Pattern LIKE_AN_ADDRESS =
      Pattern.compile(
          String.join(
              "|",
              "^\\d+[./](\\d|x|$)",
              "(^|[.:=\\s])\\d{1,3}\\.\\d{1,3}[./]",
              "^\\[?\\p{XDigit}{1,4}:\\p{XDigit}{1,4}([:/]|$)",
              "::",
              "\\*",
              "^localhost$"),
          Pattern.CASE_INSENSITIVE);

  static CallerList read(String setting, List<String> entries, Collection<Caller> keyOwners) {
    Map<String, String> keyIds = new HashMap<>();
    keyOwners.forEach(owner -> keyIds.put(Names.canonical(owner.id()), owner.id()));
    List<IPAddress> addresses = new ArrayList<>();
    Set<LimitKey> named = new HashSet<>();
    Set<LimitKey> possibleUsers = new HashSet<>();
    for (String written : entries) {
      String entry = written.strip();
      Matcher prefixed = PREFIXED.matcher(entry);
      boolean plain = !prefixed.matches();
      String id = plain ? entry : prefixed.group(2);
      if (entry.contains("${")) {
        throw new InvalidSettingException(
            setting, entry, "The placeholder has no value. Set the variable that it names.");
      } else if (id.isEmpty()) {
        if (!plain) {
          throw new InvalidSettingException(setting, entry, "Put a name after the colon.");
        }
      } else if (plain && LIKE_AN_ADDRESS.matcher(entry).find()) {
        addresses.add(range(setting, entry));
      } else if (!plain && prefixed.group(1).equalsIgnoreCase("user")) {
        named.add(new LimitKey(LimitKey.Kind.USER, id));
      } else {
        // The ids under api-keys are property names, so relaxed binding allows several spellings.
        String keyId = keyIds.get(Names.canonical(id));
        named.add(new LimitKey(LimitKey.Kind.CALLER, id));
        if (keyId != null) {
          named.add(new LimitKey(LimitKey.Kind.CALLER, keyId));
        } else if (plain) {
          possibleUsers.add(new LimitKey(LimitKey.Kind.USER, id));
        }
      }
    }
    return new CallerList(new AddressRanges(addresses), named, possibleUsers);
  }

  /** Returns the listed callers and users, which depend on whether there is a resolver bean. */
  Set<LimitKey> limitKeys(boolean withResolver) {
    Set<LimitKey> limitKeys = new HashSet<>(named);
    if (!withResolver) {
      limitKeys.addAll(possibleUsers);
    }
    return limitKeys;
  }

  private static IPAddress range(String setting, String entry) {
    try {
      return AddressRanges.parseRange(entry);
    } catch (IllegalArgumentException e) {
      throw new InvalidSettingException(
          setting, entry, e.getMessage() + " If it is an id, put caller: or user: in front.");
    }
  }
}
