package dev.ratelimit.web;

import java.security.Principal;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.util.ClassUtils;

/** Reads the claims of a token that Spring Security has verified. */
public final class TokenClaims {

  /** Whether the application can have such tokens. */
  public static final boolean AVAILABLE =
      ClassUtils.isPresent(
          "org.springframework.security.oauth2.core.ClaimAccessor",
          TokenClaims.class.getClassLoader());

  private TokenClaims() {}

  /** Returns a claim, or the first entry of a list; null if there is none, or it is an object. */
  static @Nullable String text(@Nullable Principal principal, String name) {
    if (!AVAILABLE || !(principal instanceof Authentication user) || !user.isAuthenticated()) {
      return null;
    }
    // An application that converts the token to its own principal keeps it as the credentials.
    Object token =
        user.getPrincipal() instanceof ClaimAccessor ? user.getPrincipal() : user.getCredentials();
    Object value = token instanceof ClaimAccessor claims ? find(claims.getClaims(), name) : null;
    if (value instanceof Collection<?> list) {
      value = list.isEmpty() ? null : list.iterator().next();
    }
    return value == null || value instanceof Map ? null : CanonicalText.of(value);
  }

  /** Tries the whole name first, since a URL has dots too. Otherwise a dot leads into an object. */
  private static @Nullable Object find(Map<?, ?> claims, String name) {
    Object value = claims.get(name);
    for (int dot = name.indexOf('.'); value == null && dot >= 0; dot = name.indexOf('.', dot + 1)) {
      if (claims.get(name.substring(0, dot)) instanceof Map<?, ?> nested) {
        value = find(nested, name.substring(dot + 1));
      }
    }
    return value;
  }
}
