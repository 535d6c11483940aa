package dev.ratelimit.support;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Stops start-up with the setting, its value and the fix. */
public final class InvalidSettingException extends RuntimeException {

  private static final long serialVersionUID = 1;
  private static final int LONGEST_SHOWN_VALUE = 200;

  private final String problem;
  private final String action;

  /**
   * Describes a wrong setting.
   *
   * @param setting a property's name, or the place of an annotation
   * @param value null if there is none, or if it may be a secret
   * @param action what is wrong and what to write instead, in whole sentences
   */
  public InvalidSettingException(String setting, @Nullable Object value, String action) {
    super(describe(setting, value) + " " + action);
    this.problem = describe(setting, value);
    this.action = action;
  }

  /** Runs a parser, which states the fix as an {@link IllegalArgumentException}'s message. */
  public static <T> T parsing(String setting, String value, Function<String, T> parser) {
    try {
      return parser.apply(value);
    } catch (IllegalArgumentException e) {
      throw new InvalidSettingException(setting, value, String.valueOf(e.getMessage()));
    }
  }

  public String problem() {
    return problem;
  }

  public String action() {
    return action;
  }

  private static String describe(String setting, @Nullable Object value) {
    String shown =
        value == null ? "" : " = '" + Texts.truncate(value.toString(), LONGEST_SHOWN_VALUE) + "'";
    return "Invalid " + setting + shown + ".";
  }
}
