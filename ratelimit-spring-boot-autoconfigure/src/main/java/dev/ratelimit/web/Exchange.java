package dev.ratelimit.web;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Lists;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.ClientAddresses;
import dev.ratelimit.web.response.Refusals;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.security.core.AuthenticationException;
import org.springframework.util.ClassUtils;

/** One web request on its way through the limiter. */
public final class Exchange implements RequestContext {

  private static final CompletableFuture<Optional<Decision>> ADMITTED =
      CompletableFuture.completedFuture(Optional.empty());

  /** The request whose caller this thread is asking the application about. */
  private static final ThreadLocal<@Nullable Exchange> IDENTIFYING = new ThreadLocal<>();

  private static final boolean SECURITY =
      ClassUtils.isPresent(
          "org.springframework.security.core.AuthenticationException",
          Exchange.class.getClassLoader());

  private static final Terms NO_TERMS = Terms.ofTier(null);

  private final WebRules rules;
  private final PathRules pathRules;
  private final Callers callers;
  private final WebRequest request;
  private final RequestAccount account;
  private volatile Callers.@Nullable Identity identity;
  private volatile @Nullable Terms terms;
  private volatile ClientAddresses.@Nullable Client client;

  /**
   * The path for which {@link #actuatorRoute} was computed. A filter between our two may rewrite
   * it.
   */
  private volatile @Nullable List<PathContainer> checkedPath;

  private volatile boolean actuatorRoute;

  /** The policies that apply at the filter that the request has reached. */
  private volatile List<PathRules.Match> matches = List.of();

  /** The name in the request's latest login. */
  private volatile @Nullable String username;

  private @Nullable ChargeResult reported;

  Exchange(WebRules rules, PathRules paths, WebRequest request, RequestAccount account) {
    this.rules = rules;
    this.pathRules = paths;
    this.callers = paths.callers();
    this.request = request;
    this.account = account;
  }

  /** Returns an exchange with the same account and caller, which reads a copy of the request. */
  public Exchange readingFrom(WebRequest copy) {
    Exchange other = new Exchange(rules, pathRules, copy, account);
    other.identity = isIdentifying() ? identity() : identity;
    return other;
  }

  /** Discards the cached caller, so that it is identified again. */
  public void forgetCaller() {
    identity = null;
    terms = null;
  }

  public AddressHeader addressHeader() {
    return callers.addresses().header();
  }

  /** Sets the headers of a refusal, whether the filter or the application's code refused. */
  public void writeHeaders(Decision refusal) {
    report(refusal, account.limitBehind(refusal));
  }

  /**
   * Returns whether the filter before authentication, or the one after it, has anything to decide.
   * If not, it need not admit the request. Does not block.
   */
  public boolean arriveAt(boolean beforeAuthentication) {
    // If authentication itself called an annotated bean, the caller was cached before there was a
    // user.
    forgetCaller();
    Access access = addressAccess();
    boolean mayBeBlocked =
        beforeAuthentication ? access == Access.BLOCKED : callers.listed().blocksAnyone();
    matches =
        access == Access.EXEMPT ? List.of() : pathRules.match(this, request, beforeAuthentication);
    return !matches.isEmpty() || (mayBeBlocked && !isActuatorRoute());
  }

  /**
   * Charges the policies that {@link #arriveAt} has found, and gives the refusal, if any. It may
   * ask the application who is calling, which can block, but does so before it charges anything.
   */
  public CompletableFuture<Optional<Decision>> admit(boolean beforeAuthentication, Waiter waiter) {
    if (beforeAuthentication) {
      // Nobody has a tier yet.
      return addressAccess() == Access.BLOCKED && !isActuatorRoute()
          ? refuseBlocked(Tiers.ANONYMOUS, waiter)
          : account.chargeAttempt(charges(matches, NO_TERMS), isActuatorRoute(), waiter);
    } else if (callers.listed().blocksAnyone() && access() == Access.BLOCKED) {
      return refuseBlocked(tier(), waiter);
    }
    return matches.isEmpty() || access() == Access.EXEMPT
        ? ADMITTED
        : account.chargeRequest(charges(matches, terms()), request.handlerRules(), this, waiter);
  }

  /**
   * Returns what both filters would charge, for an adapter that decides several requests as one.
   */
  public List<Charge> pathCharges() {
    return switch (access()) {
      case EXEMPT -> List.of();
      case BLOCKED -> List.of(callers.listed().refusal(tier()));
      case ORDINARY ->
          charges(
              Lists.concat(
                  pathRules.match(this, request, true), pathRules.match(this, request, false)),
              terms());
    };
  }

  /**
   * Notes an exception that is leaving the application. Spring Security may answer a rejected login
   * with a redirect, so the status alone would not show it.
   */
  public void noteFailure(Throwable failure) {
    if (SECURITY
        && Refusals.causes(failure).anyMatch(cause -> cause instanceof AuthenticationException)) {
      account.noteRejectedLogin();
    }
  }

  /**
   * Notes the name that a login has submitted, and returns the charges of the policies that count
   * user names.
   */
  public List<Charge> loginCharges(String name) {
    username = name;
    return name.isBlank() || addressAccess() == Access.EXEMPT
        ? List.of()
        : charges(pathRules.match(request, PathPolicy.Phase.LOGIN), NO_TERMS);
  }

  @Override
  public synchronized void reportUsage() {
    ChargeResult nearest = account.nearest();
    // The server reuses a response once its request has ended.
    if (nearest != null && !nearest.equals(reported) && account.isOpen()) {
      reported = nearest;
      report(nearest.decision(), nearest.nearestLimit());
    }
  }

  @Override
  public boolean isIdentifying() {
    return equals(IDENTIFYING.get());
  }

  @Override
  public RequestAccount account() {
    return account;
  }

  @Override
  public @Nullable String tier() {
    return identity().tier();
  }

  @Override
  public Terms terms() {
    Terms known = terms;
    if (known == null) {
      Callers.Identity who = identity();
      known = callers.terms().of(who.limitKey().kind(), who.name(), who.tier());
      terms = isIdentifying() ? null : known;
    }
    return known;
  }

  /** Returns the caller's name, as the usage shows it. */
  String callerName() {
    Callers.Identity who = identity();
    return who.limitKey().kind() == LimitKey.Kind.CALLER
        ? who.name()
        : who.limitKey().kind().prefix() + who.name();
  }

  @Override
  public Access access() {
    Access access = addressAccess();
    if (callers.listed().isEmpty() && access != Access.BLOCKED) {
      return access;
    } else if (isActuatorRoute()) {
      return access == Access.EXEMPT ? access : Access.ORDINARY;
    }
    return access == Access.BLOCKED ? access : access.and(callers.accessOf(identity(), request));
  }

  @Override
  public LimitKey limitKey(Policy policy) {
    List<KeyPart> key = policy.behavior().key();

    List<LimitKey> parts = new ArrayList<>(key.size());
    for (KeyPart part : key) {
      parts.add(limitKey(part, policy));
    }
    return LimitKey.combining(parts);
  }

  /** Returns whether the request is for one of Actuator's routes. */
  boolean isActuatorRoute() {
    List<PathContainer> path = request.pathVariants();
    if (!path.equals(checkedPath)) {
      actuatorRoute = rules.isActuatorRoute(request);
      checkedPath = path;
    }
    return actuatorRoute;
  }

  private void report(Decision decision, @Nullable Limit limit) {
    rules.headers().write(decision, limit, request::setResponseHeader);
    Observation.Context observation = request.observation();
    if (observation != null) {
      Policy shadow = decision.allowed() ? account.shadowRefusal() : null;
      String outcome =
          shadow != null ? "shadow_rejected" : decision.allowed() ? "allowed" : "rejected";
      // As low-cardinality values they would become tags, and split the application's own meters.
      observation.addHighCardinalityKeyValue(
          KeyValue.of("ratelimit.policy", shadow != null ? shadow.name() : decision.policy()));
      observation.addHighCardinalityKeyValue(KeyValue.of("ratelimit.outcome", outcome));
    }
  }

  private List<Charge> charges(List<PathRules.Match> due, Terms own) {
    List<Charge> charges = new ArrayList<>(due.size());
    for (PathRules.Match match : due) {
      charges.add(match.policy().charge(limitKey(match.policy()), own, match.cost()));
    }
    return charges;
  }

  private CompletableFuture<Optional<Decision>> refuseBlocked(
      @Nullable String tier, Waiter waiter) {
    return account.chargeAttempt(List.of(callers.listed().refusal(tier)), false, waiter);
  }

  private Callers.Identity identity() {
    Callers.Identity known = identity;
    if (known != null) {
      return known;
    } else if (isIdentifying()) {
      // A resolver has called an annotated bean.
      return Callers.Identity.anonymous(client().countedAs());
    }
    Exchange outer = IDENTIFYING.get();
    IDENTIFYING.set(this);
    try {
      known = callers.identify(request, () -> client().countedAs());
    } finally {
      IDENTIFYING.set(outer);
    }
    identity = known;
    return known;
  }

  private Access addressAccess() {
    return callers.addresses().listsAny() ? client().access() : Access.ORDINARY;
  }

  private ClientAddresses.Client client() {
    ClientAddresses.Client known = client;
    if (known == null) {
      known =
          callers
              .addresses()
              .clientOf(request.arrival(callers.addresses().header()), request::header);
      client = known;
    }
    return known;
  }

  private LimitKey limitKey(KeyPart part, Policy policy) {
    return switch (part.kind()) {
      case CALLER -> identity().limitKey();
      case USER -> user();
      case CLAIM -> claim(part);
      case USERNAME -> valueOrAddress(part, username);
      case IP -> client().countedAs();
      case GLOBAL -> LimitKey.EVERYONE;
      case ROUTE -> route();
      case HEADER -> valueOrAddress(part, request.header(part.name()));
      case PARAM -> valueOrAddress(part, parameter(part.name(), policy));
      case PATH ->
          valueOrAddress(
              part,
              rules
                  .arguments()
                  .pathVariable(request, part.name(), pathVariables(policy).get(part.name())));
    };
  }

  /**
   * Returns the user, or else the caller. The address would not do, since unrelated callers can
   * share one.
   */
  private LimitKey user() {
    LimitKey user = Callers.keyOf(request.principal());
    return user != null ? user : identity().limitKey();
  }

  private LimitKey claim(KeyPart part) {
    LimitKey value = value(part, TokenClaims.text(request.principal(), part.name()));
    return value != null ? value : user();
  }

  private @Nullable String parameter(String name, Policy policy) {
    if (!policy.isShadow()) {
      request.requireUnambiguous(name);
    }
    return rules.arguments().parameter(request, name, request.parameter(name));
  }

  /** Identifies the route by its handler, because a client can invent any number of paths. */
  private LimitKey route() {
    WebRequest.Handler handler = request.handler();
    return new LimitKey(LimitKey.Kind.ROUTE, handler == null ? "" : handler.id());
  }

  private Map<String, String> pathVariables(Policy policy) {
    PathPolicy paths = pathRules.pathsOf(policy);
    if (paths != null) {
      for (PathContainer path : request.pathVariants()) {
        Route route = paths.routeFor(request.method(), path);
        if (route != null) {
          return requireNonNull(route.pattern().matchAndExtract(path)).getUriVariables();
        }
      }
    }
    WebRequest.Handler handler = request.handler();
    return handler == null ? Map.of() : handler.pathVariables();
  }

  private LimitKey valueOrAddress(KeyPart part, @Nullable String text) {
    LimitKey value = value(part, text);
    return value != null ? value : client().countedAs();
  }

  private static @Nullable LimitKey value(KeyPart part, @Nullable String text) {
    String value = text == null ? "" : part.normalize(text);
    return value.isBlank() ? null : new LimitKey(LimitKey.Kind.VALUE, value);
  }
}
