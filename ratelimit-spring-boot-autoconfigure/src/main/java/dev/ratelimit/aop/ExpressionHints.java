package dev.ratelimit.aop;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Follows an expression through the declared types, and registers each member that it names. */
record ExpressionHints(
    ReflectionHints hints, BeanFactory beans, Function<String, ResolvableType> variables) {

  void register(SpelNode expression) {
    visit(expression, ResolvableType.NONE, ResolvableType.NONE);
  }

  /**
   * Returns the node's type, or {@code NONE} if it cannot be told.
   *
   * @param target the type of the expression before the dot
   * @param element the type of {@code #this}
   */
  private ResolvableType visit(SpelNode node, ResolvableType target, ResolvableType element) {
    ResolvableType type = typeOf(node, target, element);
    if (type.toClass().isPrimitive()) {
      type = ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(type.toClass()));
    }
    if (type.resolve() != null) {
      // A key is converted with toString().
      methods(type, "toString");
    }
    return type;
  }

  private ResolvableType typeOf(SpelNode node, ResolvableType target, ResolvableType element) {
    if (node instanceof CompoundExpression) {
      ResolvableType type = target;
      for (int i = 0; i < node.getChildCount(); i++) {
        type = visit(node.getChild(i), type, element);
      }
      return type;
    } else if (node instanceof Selection || node instanceof Projection) {
      ResolvableType each = elementOf(target);
      ResolvableType result = visit(node.getChild(0), each, each);
      String start = node.toStringAST().replaceFirst("^\\?(?=[?!^$])", "");
      return start.startsWith("?") ? listOf(each) : start.startsWith("!") ? listOf(result) : each;
    }
    for (int i = 0; i < node.getChildCount(); i++) {
      visit(node.getChild(i), element, element);
    }
    String text = node.toStringAST();
    if (node instanceof VariableReference) {
      return text.equals("#this") ? element : variables.apply(text.substring(1));
    } else if (node instanceof PropertyOrFieldReference property) {
      return property(target, property.getName());
    } else if (node instanceof MethodReference method) {
      return methods(target, method.getName());
    } else if (node instanceof Indexer) {
      return target.asMap().resolve() != null ? target.asMap().getGeneric(1) : elementOf(target);
    } else if (node instanceof BeanReference) {
      return ResolvableType.forType(beans.getType(text.substring(1).replace("'", ""), false));
    } else if (node instanceof TypeReference || node instanceof ConstructorReference) {
      return named(node.getChild(0).toStringAST());
    }
    return node instanceof StringLiteral
        ? ResolvableType.forClass(String.class)
        : ResolvableType.NONE;
  }

  private ResolvableType named(String name) {
    Class<?> type = new StandardTypeLocator().findType(name);
    hints.registerType(type);
    for (var constructor : type.getConstructors()) {
      hints.registerConstructor(constructor, ExecutableMode.INVOKE);
    }
    return ResolvableType.forClass(type);
  }

  private ResolvableType property(ResolvableType owner, String name) {
    String suffix = StringUtils.capitalize(name);
    ResolvableType type = methods(owner, "get" + suffix, "is" + suffix, name);
    for (Field field : owner.toClass().getFields()) {
      if (field.getName().equals(name)) {
        hints.registerField(field);
        type = ResolvableType.forField(field, owner);
      }
    }
    return type;
  }

  /** Registers every overload, since SpEL chooses by the arguments' values. */
  private ResolvableType methods(ResolvableType owner, String... names) {
    ResolvableType type = ResolvableType.NONE;
    for (Method method : owner.toClass().getMethods()) {
      if (List.of(names).contains(method.getName()) && !method.isBridge()) {
        hints.registerMethod(method, ExecutableMode.INVOKE);
        type =
            ResolvableType.forType(
                method.getGenericReturnType(), owner.as(method.getDeclaringClass()));
      }
    }
    return type;
  }

  private static ResolvableType elementOf(ResolvableType all) {
    if (all.asMap().resolve() != null) {
      return ResolvableType.forClassWithGenerics(Map.Entry.class, all.asMap().getGenerics());
    }
    return all.isArray() ? all.getComponentType() : all.as(Iterable.class).getGeneric();
  }

  private static ResolvableType listOf(ResolvableType element) {
    return ResolvableType.forClassWithGenerics(List.class, element);
  }
}
