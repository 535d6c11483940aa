package dev.ratelimit.web;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.Charge;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.KeyPart;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Requester;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.engine.Tab;
import dev.ratelimit.engine.Tiers;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Subject;
import dev.ratelimit.web.address.ClientAddresses;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** One web request on its way through the limiter. */
public final class Exchange implements Requester {

  private final WebRules rules;
  private final PathRules pathRules;
  private final Callers callers;
  private final WebRequest request;
  private final Tab tab;
  private volatile Callers.@Nullable Identity identity;
  private volatile ClientAddresses.@Nullable Client client;

  /** The path that {@link #free} is about; a filter between ours may rewrite it. */
  private volatile @Nullable List<PathContainer> judgedPath;

  private volatile boolean free;

  Exchange(WebRules rules, PathRules paths, WebRequest request, Engine engine) {
    this.rules = rules;
    this.pathRules = paths;
    this.callers = paths.callers();
    this.request = request;
    this.tab = new Tab(engine, this::report);
  }

  /** Sets the headers of a refusal, whoever gave it. */
  public void writeHeaders(Decision refusal) {
    report(refusal, tab.limitBehind(refusal));
  }

  /**
   * Returns whether the filter before authentication, or the one after it, has anything to decide.
   * If not, it need not admit the request. Does not block.
   */
  public boolean arriveAt(boolean beforeAuthentication) {
    identity = null;
    Standing standing = addressStanding();
    boolean mayBeBlocked =
        beforeAuthentication ? standing == Standing.BLOCKED : callers.listed().blocksAnyone();
    return (mayBeBlocked && !isFree())
        || (standing != Standing.EXEMPT
            && pathRules.anyApplies(this, request, beforeAuthentication));
  }

  /** Charges the policies that run before authentication. Returns the refusal, or null. */
  public @Nullable Decision admitAttempt() {
    Standing standing = addressStanding();
    if (standing == Standing.BLOCKED && !isFree()) {
      return refuseBlocked(Tiers.ANONYMOUS);
    }
    List<Charge> charges =
        standing == Standing.EXEMPT ? List.of() : pathRules.charges(this, request, true);
    return charges.isEmpty() ? null : tab.chargeAttempt(charges, isFree());
  }

  /** Charges the policies that run after authentication. Returns the refusal, or null. */
  public @Nullable Decision admit() {
    // An annotated bean that authentication itself called saw no user yet.
    identity = null;
    if (callers.listed().blocksAnyone() && standing() == Standing.BLOCKED) {
      return refuseBlocked(tier());
    }
    List<Charge> charges =
        addressStanding() == Standing.EXEMPT ? List.of() : pathRules.charges(this, request, false);
    return charges.isEmpty() || standing() == Standing.EXEMPT
        ? null
        : tab.chargeRequest(charges, request.handlerDemands(), this);
  }

  @Override
  public Tab tab() {
    return tab;
  }

  @Override
  public @Nullable String tier() {
    return identity().tier();
  }

  @Override
  public Standing standing() {
    Standing standing = addressStanding();
    if (callers.listed().isEmpty() && standing != Standing.BLOCKED) {
      return standing;
    } else if (isFree()) {
      return standing == Standing.EXEMPT ? standing : Standing.ORDINARY;
    }
    return standing == Standing.BLOCKED
        ? standing
        : standing.and(callers.standingOf(identity(), request));
  }

  @Override
  public Subject subject(Policy policy) {
    List<KeyPart> key = policy.behavior().key();
    List<Subject> parts = new ArrayList<>(key.size());
    for (KeyPart part : key) {
      parts.add(subject(part, policy));
    }
    return Subject.combining(parts);
  }

  /** Returns whether the request is for one of Actuator's routes. */
  boolean isFree() {
    List<PathContainer> path = request.spellings();
    if (!path.equals(judgedPath)) {
      free = rules.isFree(request);
      judgedPath = path;
    }
    return free;
  }

  private void report(Decision decision, @Nullable Limit limit) {
    rules.headers().write(decision, limit, request::setResponseHeader);
    Observation.Context observation = request.observation();
    if (observation != null) {
      Policy shadow = decision.allowed() ? tab.shadowRefusal() : null;
      String outcome =
          shadow != null ? "shadow_rejected" : decision.allowed() ? "allowed" : "rejected";
      // As low-cardinality values they would become tags, and split the application's own meters.
      observation.addHighCardinalityKeyValue(
          KeyValue.of("ratelimit.policy", shadow != null ? shadow.name() : decision.policy()));
      observation.addHighCardinalityKeyValue(KeyValue.of("ratelimit.outcome", outcome));
    }
  }

  private @Nullable Decision refuseBlocked(@Nullable String tier) {
    return tab.chargeAttempt(List.of(callers.listed().refusal(tier)), false);
  }

  private Standing addressStanding() {
    return callers.addresses().listsAny() ? client().standing() : Standing.ORDINARY;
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

  private Subject subject(KeyPart part, Policy policy) {
    return switch (part.kind()) {
      case CALLER -> identity().subject();
      case IP -> client().countedAs();
      case GLOBAL -> Subject.EVERYONE;
      case ROUTE -> route();
      case HEADER -> valueOrAddress(request.header(part.name()));
      case PARAM -> parameter(part.name(), policy);
      case PATH -> valueOrAddress(pathVariables(policy).get(part.name()));
    };
  }

  private Subject parameter(String name, Policy policy) {
    if (!policy.isShadow()) {
      request.requireOneReadingOf(name);
    }
    return valueOrAddress(request.parameter(name));
  }

  /** The handler, not the path: a client can invent any number of paths. */
  private Subject route() {
    WebRequest.Handler handler = request.handler();
    return new Subject(Subject.Kind.ROUTE, handler == null ? "" : handler.id());
  }

  private Map<String, String> pathVariables(Policy policy) {
    PathPolicy paths = pathRules.pathsOf(policy);
    if (paths != null) {
      for (PathContainer path : request.spellings()) {
        Route route = paths.routeFor(request.method(), path);
        if (route != null) {
          return requireNonNull(route.pattern().matchAndExtract(path)).getUriVariables();
        }
      }
    }
    WebRequest.Handler handler = request.handler();
    return handler == null ? Map.of() : handler.pathVariables();
  }

  private Subject valueOrAddress(@Nullable String value) {
    return value == null || value.isBlank()
        ? client().countedAs()
        : new Subject(Subject.Kind.VALUE, value);
  }

  private Callers.Identity identity() {
    Callers.Identity known = identity;
    if (known == null) {
      // This is what an annotated bean gets if a resolver calls it.
      Callers.Identity anonymous = new Callers.Identity(client().countedAs(), Tiers.ANONYMOUS);
      identity = anonymous;
      known = callers.identify(request, anonymous);
      identity = known;
    }
    return known;
  }
}
