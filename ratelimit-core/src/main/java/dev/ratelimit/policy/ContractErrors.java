package dev.ratelimit.policy;

import dev.ratelimit.support.Texts;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the limits in contracts that cannot apply, and warns of each once. */
final class ContractErrors {

  private static final Logger log = LoggerFactory.getLogger(ContractErrors.class);
  private static final int MAX_WARNINGS = 100;
  private static final int LONGEST_SHOWN_TEXT = 300;

  private final LongAdder total = new LongAdder();
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

  void report(String policy, String limits, IllegalArgumentException cause) {
    total.increment();
    String warning =
        "A contract's limits '%s' for policy '%s' are ignored, so the caller's tier applies. %s"
            .formatted(shown(limits), shown(policy), shown(String.valueOf(cause.getMessage())));
    if (warnedOf.size() < MAX_WARNINGS && warnedOf.add(warning)) {
      log.warn("{}", warning);
    }
  }

  long total() {
    return total.sum();
  }

  private static String shown(String text) {
    return Texts.truncate(text, LONGEST_SHOWN_TEXT).replaceAll("\\p{Cntrl}", "?");
  }
}
