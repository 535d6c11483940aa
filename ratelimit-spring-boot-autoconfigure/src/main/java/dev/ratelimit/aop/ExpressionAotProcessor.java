package dev.ratelimit.aop;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.InvalidSettingException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.util.ClassUtils;

/** Checks the annotations' SpEL ahead of time, and tells a native image what it reflects on. */
final class ExpressionAotProcessor implements BeanRegistrationAotProcessor {

  @Override
  public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
    Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
    List<ArgumentExpression> expressions = new ArrayList<>();
    for (Method method : Annotations.annotatedMethods(type)) {
      Method specific = ClassUtils.getMostSpecificMethod(method, type);
      for (RateLimited annotation : Annotations.of(specific, type)) {
        for (String text : List.of(annotation.key(), annotation.costExpression())) {
          if (!text.isEmpty()) {
            expressions.add(
                InvalidSettingException.parsing(
                    RuleReader.locationOf(specific, type),
                    text,
                    spel -> new ArgumentExpression(spel, specific, bean.getBeanFactory())));
          }
        }
      }
    }
    return expressions.isEmpty()
        ? null
        : (generation, code) ->
            expressions.forEach(
                each -> each.registerHints(generation.getRuntimeHints().reflection(), type));
  }
}
