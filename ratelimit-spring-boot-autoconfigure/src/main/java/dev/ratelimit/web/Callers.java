package dev.ratelimit.web;

import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.lookup.CallerTerms;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.AccessList;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.threads.NonBlocking;
import dev.ratelimit.web.address.ClientAddresses;
import java.security.Principal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Identifies the caller. It tries the application's resolver, the API key, the signed-in user and
 * the address, in that order.
 */
public record Callers(
    @Nullable CallerResolver resolver,
    ApiKeys apiKeys,
    PrincipalTiers principalTiers,
    ClientAddresses addresses,
    AccessList listed,
    CallerTerms terms) {

  /** The name is the key's id in full. */
  record Identity(LimitKey limitKey, String name, @Nullable String tier) {
    static Identity anonymous(LimitKey address) {
      return new Identity(address, address.id(), Tiers.ANONYMOUS);
    }
  }

  Identity identify(WebRequest request, Supplier<LimitKey> address) {
    Caller caller = null;
    if (resolver != null) {
      NonBlocking.mayBlock();
      caller = resolver.resolve(request).orElse(null);
    }
    if (caller == null) {
      caller = apiKeys.ownerOf(request, address);
    }
    if (caller != null) {
      return new Identity(
          new LimitKey(LimitKey.Kind.CALLER, caller.id()), caller.id(), caller.tier());
    }
    Principal user = request.principal();
    LimitKey limitKey = keyOf(user);
    return user == null || limitKey == null
        ? Identity.anonymous(address.get())
        : new Identity(limitKey, user.getName(), principalTiers.of(user));
  }

  /** A blocked user stays blocked whichever API key it brings. */
  Access accessOf(Identity identity, WebRequest request) {
    LimitKey user = listed.blocksAnyone() ? keyOf(request.principal()) : null;
    return user != null && listed.accessOf(user) == Access.BLOCKED
        ? Access.BLOCKED
        : listed.accessOf(identity.limitKey);
  }

  static @Nullable LimitKey keyOf(@Nullable Principal user) {
    return user != null && StringUtils.hasLength(user.getName())
        ? new LimitKey(LimitKey.Kind.USER, user.getName())
        : null;
  }
}
