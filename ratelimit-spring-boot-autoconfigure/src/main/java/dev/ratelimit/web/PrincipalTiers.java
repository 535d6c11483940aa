package dev.ratelimit.web;

import dev.ratelimit.policy.Tiers;
import java.security.Principal;
import java.util.Collection;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Reads an authenticated user's tier from Spring Security, where that is present. */
public final class PrincipalTiers {

  private static final String AUTHORITY_PREFIX = "TIER_";
  private static final boolean SECURITY =
      ClassUtils.isPresent(
          "org.springframework.security.core.Authentication",
          PrincipalTiers.class.getClassLoader());

  private final Tiers tiers;
  private final String claim;

  public PrincipalTiers(Tiers tiers, String claim) {
    this.tiers = tiers;
    this.claim = claim;
  }

  /**
   * Returns the first known tier in the token's claim, or else in the user's authorities. If none
   * is known, it returns an unknown tier or null, and the user gets the default tier.
   */
  @Nullable String of(Principal principal) {
    if (!SECURITY || !(principal instanceof Authentication user)) {
      return null;
    }
    String unknown = null;
    if (TokenClaims.AVAILABLE && user.getPrincipal() instanceof ClaimAccessor token) {
      Object value = token.getClaims().get(claim);
      for (Object entry :
          value instanceof Collection<?> list ? list : Collections.singleton(value)) {
        if (entry instanceof String name) {
          if (tiers.find(name) != null) {
            return name;
          }
          unknown = name;
        }
      }
    }
    for (GrantedAuthority granted : user.getAuthorities()) {
      String authority = granted.getAuthority();
      if (authority != null && StringUtils.startsWithIgnoreCase(authority, AUTHORITY_PREFIX)) {
        String tier = tiers.find(authority.substring(AUTHORITY_PREFIX.length()));
        if (tier != null) {
          return tier;
        }
        unknown = authority.substring(AUTHORITY_PREFIX.length());
      }
    }
    return unknown;
  }
}
