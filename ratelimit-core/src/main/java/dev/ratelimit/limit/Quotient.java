package dev.ratelimit.limit;

import java.math.BigInteger;

/** The exact result of a division whose dividend may not fit in a long. */
public record Quotient(long whole, long remainder) {

  /** Returns {@code (a * b + add) / divisor}, for numbers that are not negative. */
  public static Quotient of(long a, long b, long add, long divisor) {
    long product = a * b;
    long dividend = product + add;
    long whole;
    if (Math.multiplyHigh(a, b) == 0 && (product | dividend) >= 0) {
      whole = dividend / divisor;
    } else {
      whole =
          BigInteger.valueOf(a)
              .multiply(BigInteger.valueOf(b))
              .add(BigInteger.valueOf(add))
              .divide(BigInteger.valueOf(divisor))
              .longValueExact();
    }
    // The true remainder fits in a long, so overflow on the way to it cancels out.
    return new Quotient(whole, dividend - whole * divisor);
  }

  public long roundedUp() {
    return remainder > 0 ? whole + 1 : whole;
  }
}
