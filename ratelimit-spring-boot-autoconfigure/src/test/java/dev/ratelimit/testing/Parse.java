package dev.ratelimit.testing;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.LimitParser;
import java.time.ZoneId;
import java.util.List;

/** Limits from text, on Berlin's calendar. */
public final class Parse {

  public static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

  private Parse() {}

  public static LimitParser parser(Algorithm algorithm) {
    return new LimitParser(algorithm, BERLIN);
  }

  public static List<Limit> limits(Algorithm algorithm, String text) {
    return parser(algorithm).parse(text).list();
  }

  public static List<Limit> limits(String text) {
    return limits(Algorithm.TOKEN_BUCKET, text);
  }
}
