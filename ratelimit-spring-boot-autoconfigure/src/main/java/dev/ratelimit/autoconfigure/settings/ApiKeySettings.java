package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Sha256;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Reads {@code ratelimit.api-keys}. No error message contains a key. */
final class ApiKeySettings {

  private ApiKeySettings() {}

  /** Returns the keys' owners by the keys' SHA-256 in lower-case hex. */
  static Map<String, Caller> read(RateLimitProperties properties, Tiers tiers) {
    Map<String, Caller> owners = new HashMap<>();
    Spellings.merge(properties.apiKeys())
        .forEach(
            (id, settings) -> {
              String setting = "ratelimit.api-keys." + id;
              String tier = settings.tier();
              if (tier != null && tiers.find(tier) == null) {
                throw TierSettings.undefined(setting + ".tier", tier, tiers.names());
              }
              Caller other =
                  owners.put(digest(setting, settings), new Caller(id, tiers.resolve(tier)));
              if (other != null) {
                throw new InvalidSettingException(
                    setting,
                    null,
                    "It has the same key as ratelimit.api-keys."
                        + other.id()
                        + ". Give each owner a different key.");
              }
            });
    return owners;
  }

  /** Returns a contract for each owner who has a billing anchor, by the owner's id. */
  static Map<String, Contract> contracts(RateLimitProperties properties) {
    Map<String, Contract> contracts = new HashMap<>();
    Spellings.merge(properties.apiKeys())
        .forEach(
            (id, settings) -> {
              String anchor = requireNonNullElse(settings.billingAnchor(), "").strip();
              if (!anchor.isEmpty()) {
                contracts.put(
                    id,
                    InvalidSettingException.parsing(
                        "ratelimit.api-keys." + id + ".billing-anchor",
                        anchor,
                        text -> anchored(text, properties.zone())));
              }
            });
    return contracts;
  }

  private static Contract anchored(String text, ZoneId zone) {
    try {
      TemporalAccessor anchor =
          text.length() <= "yyyy-mm-dd".length()
              ? LocalDate.parse(text)
              : DateTimeFormatter.ISO_DATE_TIME.parseBest(
                  text.replace(' ', 'T'), ZonedDateTime::from, LocalDateTime::from);
      return anchor instanceof LocalDate date
          ? Contract.standard().withBillingAnchor(date)
          : Contract.standard()
              .withBillingAnchor(
                  anchor instanceof LocalDateTime local
                      ? local.atZone(zone)
                      : ZonedDateTime.from(anchor));
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(
          "Give a date such as 2026-03-17, or an instant such as 2026-03-17T09:30:00Z.", e);
    }
  }

  private static String digest(String setting, RateLimitProperties.ApiKey settings) {
    String key = settings.key();
    String sha256 = settings.sha256();
    if (key != null && sha256 == null) {
      // The binder leaves a placeholder that it cannot resolve as it is.
      if (key.isBlank() || key.contains("${")) {
        throw new InvalidSettingException(
            setting + ".key",
            null,
            "The key is blank, or its placeholder has no value. Set the key, or the variable that the placeholder names.");
      }
      return Sha256.hex(key.strip());
    }
    if (key != null || sha256 == null) {
      throw new InvalidSettingException(setting, null, "Give either key or sha256.");
    }
    if (!sha256.strip().matches("\\p{XDigit}{64}")) {
      throw new InvalidSettingException(
          setting + ".sha256",
          null,
          "Give the 64 hex digits that this prints: echo -n \"$KEY\" | sha256sum");
    }
    return sha256.strip().toLowerCase(Locale.ROOT);
  }
}
