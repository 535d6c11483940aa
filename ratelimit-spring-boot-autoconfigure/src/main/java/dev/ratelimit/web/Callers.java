package dev.ratelimit.web;

import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.engine.ListedCallers;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.store.Subject;
import dev.ratelimit.web.address.ClientAddresses;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Says who is calling: the application's answer, an API key's owner, the user, or the address. */
public record Callers(
    @Nullable CallerResolver resolver,
    ApiKeys apiKeys,
    PrincipalTiers principalTiers,
    ClientAddresses addresses,
    ListedCallers listed) {

  record Identity(Subject subject, @Nullable String tier) {}

  Identity identify(WebRequest request, Identity anonymous) {
    Caller caller = resolver == null ? null : resolver.resolve(request).orElse(null);
    if (caller == null) {
      caller = apiKeys.ownerOf(request, anonymous.subject);
    }
    if (caller != null) {
      return new Identity(new Subject(Subject.Kind.CALLER, caller.id()), caller.tier());
    }
    Principal user = request.principal();
    Subject subject = subjectOf(user);
    return user == null || subject == null
        ? anonymous
        : new Identity(subject, principalTiers.of(user));
  }

  /** A blocked user stays blocked whichever API key it brings. */
  Standing standingOf(Identity identity, WebRequest request) {
    Subject user = listed.blocksAnyone() ? subjectOf(request.principal()) : null;
    return user != null && listed.standingOf(user) == Standing.BLOCKED
        ? Standing.BLOCKED
        : listed.standingOf(identity.subject);
  }

  private static @Nullable Subject subjectOf(@Nullable Principal user) {
    return user != null && StringUtils.hasLength(user.getName())
        ? new Subject(Subject.Kind.USER, user.getName())
        : null;
  }
}
