package dev.ratelimit.web;

import java.util.Map;
import java.util.Set;
import org.springframework.context.ApplicationContext;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.web.method.HandlerMethod;

/**
 * The application's controller methods, on any stack.
 *
 * @param patterns each method's path patterns, below the servlet path
 * @param conversions converts their arguments
 */
public record ControllerMethods(
    Map<HandlerMethod, Set<String>> patterns, ConversionService conversions) {

  public static final ControllerMethods NONE =
      new ControllerMethods(Map.of(), DefaultConversionService.getSharedInstance());

  /** Finds them, once the application's beans exist. */
  @FunctionalInterface
  public interface Finder {
    ControllerMethods find();
  }

  /** Takes the conversion service of that name, or Spring's default one if there is none. */
  public static ControllerMethods of(
      Map<HandlerMethod, Set<String>> patterns,
      ApplicationContext context,
      String conversionsBean) {
    return new ControllerMethods(
        patterns,
        context.containsBean(conversionsBean)
            ? context.getBean(conversionsBean, ConversionService.class)
            : NONE.conversions);
  }
}
