package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.request.MethodCharge;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The rules of one annotated method. */
final class LimitedMethod implements MethodRules {

  private static final Log log = LogFactory.getLog(LimitedMethod.class);
  private static final Object[] NO_ARGUMENTS = {};

  /**
   * The filter can charge fixed rules in advance. Computed rules need the call's arguments, or may
   * wait.
   */
  private record Rules(List<Rule> fixed, List<Rule> computed, AcquireOptions options) {}

  private final Function<PolicyRegistry, List<Rule>> reader;
  private volatile Rules rules;

  private final String location;
  private final Annotations.Role role;
  private final ResultKind resultKind;
  private final @Nullable ReactiveResult reactiveResult;
  private final AtomicBoolean warned = new AtomicBoolean();

  LimitedMethod(
      Method method,
      Class<?> type,
      Function<PolicyRegistry, List<Rule>> reader,
      PolicyRegistry policies) {
    this.reader = reader;
    this.location = RuleReader.locationOf(method, type);
    this.role = Annotations.roleOf(method, type);
    this.resultKind = resultKindOf(method);
    this.reactiveResult = resultKind.isReactive() ? ReactiveResult.of(method) : null;
    this.rules = split(reader.apply(policies));
  }

  /** Validates the annotations against new policies, and returns an action that applies them. */
  Runnable reread(PolicyRegistry next) {
    Rules changed = split(reader.apply(next));
    return () -> rules = changed;
  }

  @Override
  public List<MethodCharge> fixed(RequestContext requestContext) {
    return charges(rules.fixed, requestContext, NO_ARGUMENTS);
  }

  @Override
  public List<Policy> policies() {
    Rules now = rules;
    return Stream.concat(now.fixed.stream(), now.computed.stream()).map(Rule::policy).toList();
  }

  /** Returns whether it is a controller's handler method, such as a {@code @GetMapping}. */
  boolean isHandler() {
    return role == Annotations.Role.HTTP_HANDLER;
  }

  /** Returns whether the application's own code calls it, and not Spring. */
  boolean isService() {
    return role == Annotations.Role.SERVICE;
  }

  ResultKind resultKind() {
    return resultKind;
  }

  ReactiveResult reactiveResult() {
    return requireNonNull(reactiveResult);
  }

  @Override
  public AcquireOptions options() {
    return rules.options;
  }

  /** Warns, once, that a call which is counted by its caller has come without a request. */
  void warnOfUnknownCaller() {
    if (!warned.get()
        && !warned.getAndSet(true)
        && rules.options.refusalIsFinal()
        && Stream.concat(rules.fixed.stream(), rules.computed.stream())
            .anyMatch(Rule::countsTheCaller)) {
      log.warn(
          "%s was called outside of a request, on the thread '%s'. All such calls share one count. To count each caller separately, give the annotation a key, run the method on one of Spring's task executors, return a Mono, or make it a suspend function."
              .formatted(location, Thread.currentThread().getName()));
    }
  }

  List<MethodCharge> computed(RequestContext requestContext, @Nullable Object[] arguments) {
    return charges(rules.computed, requestContext, arguments);
  }

  private ResultKind resultKindOf(Method method) {
    try {
      Assert.isTrue(
          role != Annotations.Role.MESSAGE_HANDLER || method.getReturnType() != Callable.class,
          "The limiter cannot tell when a Callable's work ends. Return its value, or a CompletableFuture.");
      ResultKind kind = ResultKind.of(method);
      kind.requireSupported(method);
      return kind;
    } catch (IllegalArgumentException e) {
      // A handler method holds its permits until the response ends, whatever it returns.
      if (isHandler()) {
        return ResultKind.PLAIN;
      }
      throw new InvalidSettingException(location, null, String.valueOf(e.getMessage()));
    }
  }

  private static Rules split(List<Rule> all) {
    return new Rules(
        all.stream().filter(Rule::isFixed).toList(),
        all.stream().filter(rule -> !rule.isFixed()).toList(),
        all.stream()
            .map(Rule::maxWait)
            .filter(wait -> !wait.isZero())
            .max(Duration::compareTo)
            .map(AcquireOptions.HOLD::within)
            .orElse(AcquireOptions.HOLD));
  }

  private static List<MethodCharge> charges(
      List<Rule> rules, RequestContext requestContext, @Nullable Object[] arguments) {
    List<MethodCharge> charges = new ArrayList<>(rules.size());
    for (Rule rule : rules) {
      MethodCharge charge = rule.charge(requestContext, arguments);
      if (charge != null) {
        charges.add(charge);
      }
    }
    return charges;
  }
}
