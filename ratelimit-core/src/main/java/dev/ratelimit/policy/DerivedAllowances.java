package dev.ratelimit.policy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.limit.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Creates one policy's allowances for contracts, billing anchors and overrides. Equal allowances
 * are shared while they are in use, which saves memory and keeps their leases valid.
 */
final class DerivedAllowances {

  private static final int MAX_SHARED = 500_000;

  /**
   * The inputs that determine an allowance. As a cache key, it must not refer to an allowance, or
   * that could never be collected.
   *
   * @param own the tier's or the contract's limits
   * @param overriding an override's limits, if any
   */
  record Recipe(
      String tier, String own, @Nullable String overriding, @Nullable BillingAnchor anchor) {}

  private final Cache<Recipe, Allowance> shared =
      Caffeine.newBuilder().maximumSize(MAX_SHARED).weakValues().executor(Runnable::run).build();

  /**
   * Returns the allowance of a contract whose limits replace a tier's.
   *
   * @throws IllegalArgumentException if the limits are not valid
   */
  Allowance ofContract(Allowance ofTier, String limits, LimitParser parser) {
    return shared.get(
        new Recipe(ofTier.tier(), limits, null, null),
        recipe -> ofTier.derive(parser.parse(limits), recipe));
  }

  Allowance anchored(Allowance own, @Nullable BillingAnchor anchor) {
    return anchor == null || !own.hasQuota()
        ? own
        : shared.get(new Recipe(own.tier(), own.limits().text(), null, anchor), own::anchored);
  }

  /**
   * Returns an override's allowance, with the caller's anchor and the quotas that it leaves in
   * force.
   */
  Allowance overridden(Allowance own, Allowance override, @Nullable BillingAnchor anchor) {
    if (override.limits().blocked()
        || !(own.hasQuota() || (override.hasQuota() && anchor != null))) {
      return override;
    }
    // The result is cached on both inputs. Other callers may overwrite it on a shared input, but
    // the input that only this caller uses keeps it reachable.
    Allowance known = override.lastOverridden;
    if (known != null && isMadeOf(known, own, override, anchor)) {
      return known;
    }
    known = own.lastOverridden;
    if (known != null && isMadeOf(known, own, override, anchor)) {
      return known;
    }
    Allowance made =
        shared.get(
            new Recipe(override.tier(), own.limits().text(), override.limits().text(), anchor),
            recipe -> override.derive(withQuotasOf(own.limits(), override.limits()), recipe));
    override.lastOverridden = made;
    own.lastOverridden = made;
    return made;
  }

  private static boolean isMadeOf(
      Allowance known, Allowance own, Allowance override, @Nullable BillingAnchor anchor) {
    Recipe recipe = known.recipe();
    return recipe != null
        && recipe.tier.equals(override.tier())
        && recipe.own.equals(own.limits().text())
        && override.limits().text().equals(recipe.overriding)
        && Objects.equals(recipe.anchor, anchor);
  }

  /** Adds the caller's own quotas whose period the override does not name. */
  private static Limits withQuotasOf(Limits own, Limits override) {
    List<Limit> limits = new ArrayList<>(override.list());
    List<String> texts = new ArrayList<>(override.isUnlimited() ? List.of() : override.texts());
    List<String> ownTexts = own.texts();
    for (int i = 0; i < own.list().size(); i++) {
      if (own.list().get(i) instanceof CalendarQuota quota
          && override.list().stream().noneMatch(limit -> limit.shape().equals(quota.shape()))) {
        limits.add(override.isUnlimited() ? quota.asSoft() : quota);
        texts.add(ownTexts.get(i));
      }
    }
    return new Limits(String.join(", ", texts), List.copyOf(limits), false);
  }
}
