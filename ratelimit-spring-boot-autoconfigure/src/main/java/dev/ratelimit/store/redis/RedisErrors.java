package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.StoreException.Reason;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Reads the errors of any Redis client. */
final class RedisErrors {

  private RedisErrors() {}

  static boolean isNoScript(Throwable failure) {
    return rootMessage(failure).startsWith("NOSCRIPT");
  }

  static StoreException explain(Throwable failure) {
    String message = rootMessage(failure);
    return new StoreException(reason(failure, message), message, failure);
  }

  private static Reason reason(Throwable failure, String message) {
    // Before Redis 7, an error inside a script is quoted within another, hence "contains".
    if (message.contains("READONLY")) {
      return Reason.READ_ONLY;
    } else if (message.contains("OOM ")) {
      return Reason.OUT_OF_MEMORY;
    } else if (message.startsWith("LOADING")) {
      return Reason.LOADING;
    } else if (message.startsWith("BUSY")) {
      return Reason.BUSY;
    } else if (Stream.of("NOPERM", "NOAUTH", "WRONGPASS", "ACL ", "user executing the script")
        .anyMatch(message::contains)) {
      return Reason.DENIED;
    } else if (message.matches("(?s)[A-Z]{3,} .*")) {
      return Reason.ERROR;
    }
    String type = NestedExceptionUtils.getMostSpecificCause(failure).getClass().getSimpleName();
    return type.endsWith("TimeoutException") ? Reason.TIMEOUT : Reason.CONNECTION;
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
  }
}
