package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.threads.NonBlocking;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.generate.MethodReference;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** SpEL over a method's arguments, parsed and checked once. */
final class ArgumentExpression {

  private static final SpelExpressionParser PARSER = new SpelExpressionParser();
  private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

  private final SpelExpression expression;
  private final Method method;
  private final BeanFactory beans;
  private final StandardEvaluationContext shared = new StandardEvaluationContext();
  private final Map<String, Integer> positions = new HashMap<>();
  private final List<String> parameterNames;

  /** Whether it calls a bean or a class, and so may block. */
  private final boolean callsOut;

  /** Throws {@link IllegalArgumentException}, with the fix, if the expression cannot work. */
  ArgumentExpression(String text, Method method, BeanFactory beans) {
    this.method = method;
    this.beans = beans;
    shared.setBeanResolver(new BeanFactoryResolver(beans));
    String[] names = NAMES.getParameterNames(method);
    this.parameterNames = names == null ? List.of() : List.of(names);
    for (int i = 0; i < method.getParameterCount(); i++) {
      positions.put("p" + i, i);
      positions.put("a" + i, i);
    }
    parameterNames.forEach(name -> positions.put(name, parameterNames.indexOf(name)));
    try {
      this.expression = PARSER.parseRaw(text);
    } catch (org.springframework.expression.ParseException e) {
      throw new IllegalArgumentException(
          "The expression is not valid SpEL: " + e.getSimpleMessage(), e);
    }
    check(expression.getAST(), true);
    this.callsOut = callsOut(expression.getAST());
  }

  @Nullable Object evaluate(@Nullable Object[] arguments) {
    if (callsOut) {
      NonBlocking.mayBlock();
    }
    StandardEvaluationContext context =
        new StandardEvaluationContext() {
          @Override
          public @Nullable Object lookupVariable(String name) {
            Integer position = positions.get(name);
            return position == null ? null : arguments[position];
          }
        };
    shared.applyDelegatesTo(context);
    return expression.getValue(context);
  }

  /** Registers reflection hints. The bean's type resolves the method's generic parameters. */
  void registerHints(ReflectionHints hints, Class<?> beanType) {
    new ExpressionHints(
            hints,
            beans,
            name ->
                ResolvableType.forMethodParameter(
                    method, requireNonNull(positions.get(name)), beanType))
        .register(expression.getAST());
  }

  @Override
  public String toString() {
    return expression.getExpressionString();
  }

  private static boolean callsOut(SpelNode node) {
    return node instanceof BeanReference
        || node instanceof TypeReference
        || IntStream.range(0, node.getChildCount()).anyMatch(i -> callsOut(node.getChild(i)));
  }

  /**
   * Rejects unknown names. SpEL would read an unknown variable as null, and the call would silently
   * be counted by its caller.
   */
  private void check(SpelNode node, boolean onRoot) {
    String text = node.toStringAST();
    if (node instanceof VariableReference
        && !(text.equals("#this") && !onRoot)
        && !positions.containsKey(text.substring(1))) {
      throw new IllegalArgumentException(
          parameterNames.isEmpty() && !positions.isEmpty()
              ? "The class has no parameter names. Compile it with -parameters, or write #p0."
              : "The method has no parameter " + text + ". It has " + parameterNames + ".");
    }
    if (onRoot && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
      throw new IllegalArgumentException(
          "'" + text + "' is not defined. Write #name for a parameter, or 'text' for a literal.");
    }
    if (node instanceof BeanReference && !beans.containsBean(text.substring(1).replace("'", ""))) {
      throw new IllegalArgumentException("There is no bean " + text + ".");
    }
    // After a dot, in a selection or in brackets, a name does not refer to the root object.
    boolean ownObject =
        node instanceof Selection
            || node instanceof Projection
            || node instanceof Indexer
            || node instanceof InlineMap;
    for (int i = 0; i < node.getChildCount(); i++) {
      boolean afterDot = node instanceof CompoundExpression && i > 0;
      check(node.getChild(i), onRoot && !ownObject && !afterDot);
    }
  }
}
