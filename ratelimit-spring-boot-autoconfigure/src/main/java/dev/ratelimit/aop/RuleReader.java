package dev.ratelimit.aop;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.RateLimited;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.PeriodParser;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.InvalidSettingException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.ClassUtils;

/** Turns a method's annotations into rules, or says what is wrong with them. */
final class RuleReader {

  private final Method method;
  private final Class<?> type;
  private final PolicyRegistry policies;
  private final ConfigurableBeanFactory beans;
  private final String location;
  private final Map<String, Integer> inlineKeysSeen = new HashMap<>();
  private final Set<List<Object>> chargesSeen = new HashSet<>();

  RuleReader(Method method, Class<?> type, PolicyRegistry policies, ConfigurableBeanFactory beans) {
    this.method = method;
    this.type = type;
    this.policies = policies;
    this.beans = beans;
    this.location = locationOf(method, type);
  }

  static String locationOf(Method method, Class<?> type) {
    return "@RateLimited on " + type.getName() + "." + method.getName();
  }

  List<Rule> read(List<RateLimited> annotations) {
    int modifiers = method.getModifiers();
    require(
        !Modifier.isPrivate(modifiers)
            && !Modifier.isStatic(modifiers)
            && !Modifier.isFinal(modifiers),
        "Spring's proxies cannot intercept a private, static or final method. Remove that modifier, or in Kotlin add open.");
    require(
        !Modifier.isFinal(type.getModifiers()) || type.getInterfaces().length > 0,
        "A proxy cannot extend a final class. Remove final, or in Kotlin add open.");
    return annotations.stream().map(this::read).toList();
  }

  private Rule read(RateLimited annotation) {
    boolean fixedCost = annotation.cost() != RateLimited.DEFAULT_COST;
    require(
        annotation.value().isEmpty() || annotation.policy().isEmpty(),
        "Give limits or a policy, not both.");
    require(
        !fixedCost || annotation.costExpression().isEmpty(),
        "Give cost or costExpression, not both.");
    require(
        annotation.algorithm().isEmpty() || !annotation.value().isEmpty(),
        "The attribute algorithm applies only to limits in the annotation itself. Remove it, and set the algorithm on the policy.");
    if (fixedCost && annotation.cost() < 0) {
      throw new InvalidSettingException(
          location + ", cost", annotation.cost(), "The cost must be 0 or more.");
    }
    Policy policy = policy(annotation);
    require(
        chargesSeen.add(List.of(policy, annotation.key())),
        "Two annotations charge policy '" + policy.name() + "' by the same key. Keep one.");
    if (!annotation.key().isEmpty()) {
      policy.noteArgumentKey();
    }
    return new Rule(
        policy,
        policies.listed(),
        // On a refresh, 'policies' is a temporary registry. Only the bean knows the contracts.
        beans.getBean(PolicyRegistry.class)::termsOf,
        expression("key", annotation.key()),
        annotation.cost(),
        expression("costExpression", annotation.costExpression()),
        InvalidSettingException.parsing(
            location + ", maxWait", annotation.maxWait(), this::maxWait));
  }

  private Policy policy(RateLimited annotation) {
    if (annotation.value().isEmpty()) {
      String name = annotation.policy().isEmpty() ? Policy.PLAN : annotation.policy();
      return InvalidSettingException.parsing(
          location + ", policy", name, text -> policies.named(resolve(text)));
    }
    // This text is part of the stored format. It omits the limits, so that counts survive when the
    // limits change.
    String scope =
        "%s#%s(%s) %s %s"
            .formatted(
                type.getName(),
                method.getName(),
                Arrays.stream(method.getParameterTypes())
                    .map(Class::getName)
                    .collect(Collectors.joining(",")),
                annotation.key(),
                inlineKeysSeen.merge(annotation.key(), 1, Integer::sum));
    String name = ClassUtils.getShortName(type) + "." + method.getName();
    Algorithm algorithm =
        annotation.algorithm().isEmpty()
            ? null
            : InvalidSettingException.parsing(
                location + ", algorithm",
                annotation.algorithm(),
                text -> Algorithm.parse(resolve(text)));
    return InvalidSettingException.parsing(
        location,
        annotation.value(),
        text -> policies.inline(name, scope, resolve(text), algorithm));
  }

  private @Nullable ArgumentExpression expression(String attribute, String text) {
    return text.isEmpty()
        ? null
        : InvalidSettingException.parsing(
            location + ", " + attribute, text, spel -> new ArgumentExpression(spel, method, beans));
  }

  private Duration maxWait(String written) {
    String text = resolve(written).strip().toLowerCase(Locale.ROOT);
    try {
      return text.matches("|0 ?m?s?") ? Duration.ZERO : PeriodParser.parse(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Give a time such as 500ms, 30s or 5m, up to 366d.", e);
    }
  }

  private String resolve(String text) {
    return requireNonNullElse(beans.resolveEmbeddedValue(text), text);
  }

  private void require(boolean condition, String action) {
    if (!condition) {
      throw new InvalidSettingException(location, null, action);
    }
  }
}
