package dev.ratelimit.web.login;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches the parts of Spring Security's filters, which have no getters. Fields are found by their
 * type, so that an application's own filters work too.
 */
public final class Fields {

  private Fields() {}

  /** Returns the values of the fields that are declared with that type. */
  public static <T> List<T> read(Object owner, Class<T> type) {
    return find(owner, type).stream()
        .map(field -> type.cast(ReflectionUtils.getField(field, owner)))
        .toList();
  }

  /** Replaces those values. */
  public static <T> void replace(Object owner, Class<T> type, UnaryOperator<T> change) {
    for (Field field : find(owner, type)) {
      ReflectionUtils.setField(
          field, owner, change.apply(type.cast(ReflectionUtils.getField(field, owner))));
    }
  }

  private static List<Field> find(Object owner, Class<?> type) {
    List<Field> found = new ArrayList<>();
    // The fields of records and lambdas cannot be set.
    if (!owner.getClass().isRecord() && !owner.getClass().isHidden()) {
      ReflectionUtils.doWithFields(
          owner.getClass(),
          found::add,
          field ->
              field.getType() == type
                  && !Modifier.isStatic(field.getModifiers())
                  && field.trySetAccessible());
    }
    found.removeIf(field -> ReflectionUtils.getField(field, owner) == null);
    return found;
  }
}
