package dev.ratelimit.web;

import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.engine.Tiers;
import dev.ratelimit.store.Subject;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Says who is calling: the application's answer, an API key's owner, the user, or the address. */
public record Callers(
    @Nullable CallerResolver resolver,
    ApiKeys apiKeys,
    PrincipalTiers principalTiers,
    ClientAddresses addresses) {

  record Identity(Subject subject, @Nullable String tier) {}

  Identity identify(WebRequest request) {
    Caller caller = resolver == null ? null : resolver.resolve(request).orElse(null);
    if (caller == null) {
      caller = apiKeys.ownerOf(request);
    }
    if (caller != null) {
      return new Identity(new Subject(Subject.Kind.CALLER, caller.id()), caller.tier());
    }
    Principal user = request.principal();
    if (user != null && StringUtils.hasLength(user.getName())) {
      return new Identity(new Subject(Subject.Kind.USER, user.getName()), principalTiers.of(user));
    }
    return anonymous(request);
  }

  Identity anonymous(WebRequest request) {
    return new Identity(addresses.of(request), Tiers.ANONYMOUS);
  }
}
