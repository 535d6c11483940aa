package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.Names;
import java.lang.reflect.RecordComponent;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.ResolvableType;

/** Knows which settings exist, to say what a misspelt one should be. */
final class SettingNames {

  private SettingNames() {}

  /**
   * Returns the settings of one of the records in {@link RateLimitProperties}, with their types.
   */
  static Map<String, ResolvableType> of(Class<?> record) {
    Map<String, ResolvableType> settings = new LinkedHashMap<>();
    for (RecordComponent component : record.getRecordComponents()) {
      settings.put(
          DataObjectPropertyName.toDashedForm(component.getName()),
          ResolvableType.forType(component.getGenericType()));
    }
    return settings;
  }

  static String mendFor(ConfigurationPropertyName name) {
    ResolvableType type = ResolvableType.forClass(RateLimitProperties.class);
    for (int i = 1; i < name.getNumberOfElements(); i++) {
      if (type.hasGenerics()) {
        type = type.getGeneric(type.getGenerics().length - 1);
      } else if (type.toClass().isRecord()) {
        Map<String, ResolvableType> settings = of(type.toClass());
        String written = name.getElement(i, ConfigurationPropertyName.Form.UNIFORM);
        String nearest =
            Collections.max(
                settings.keySet(), Comparator.comparingInt(setting -> likeness(written, setting)));
        if (!Names.canonical(nearest).equals(written)) {
          boolean close = likeness(written, nearest) >= written.length() / 2;
          return "There is no such setting. "
              + (close ? "Did you mean '" + nearest + "'? " : "")
              + "Under "
              + name.chop(i)
              + " go "
              + settings.keySet()
              + ".";
        }
        type = requireNonNull(settings.get(nearest));
      }
    }
    return "There is no such setting. Check its indentation.";
  }

  /** Returns the letters that both have, less those that only one has. */
  private static int likeness(String written, String setting) {
    StringBuilder unmatched = new StringBuilder(Names.canonical(setting));
    int shared = 0;
    for (int i = 0; i < written.length(); i++) {
      int at = unmatched.indexOf(written.substring(i, i + 1));
      if (at >= 0) {
        unmatched.deleteCharAt(at);
        shared++;
      }
    }
    return shared - unmatched.length() - (written.length() - shared);
  }
}
