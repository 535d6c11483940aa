package dev.ratelimit.web;

import java.math.BigDecimal;

/** Formats equal values as the same text, so that 1.50 and 1.5 share a count. */
final class CanonicalText {

  /** Past this, writing a number such as 1e999999999 in full would exhaust the heap. */
  private static final int MAX_PLAIN_SCALE = 100;

  private CanonicalText() {}

  static String of(Object value) {
    if (value instanceof Enum<?> constant) {
      return constant.name();
    } else if (value instanceof BigDecimal decimal) {
      BigDecimal shortest = decimal.stripTrailingZeros();
      return Math.abs((long) shortest.scale()) > MAX_PLAIN_SCALE
          ? shortest.toString()
          : shortest.toPlainString();
    } else if ((value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      return of(new BigDecimal(value.toString()));
    }
    return value.toString();
  }
}
