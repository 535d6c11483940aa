package dev.ratelimit.store.redis.connection;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.StoreException.Reason;
import dev.ratelimit.support.Futures;
import java.security.GeneralSecurityException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Reads the errors of any Redis client. */
public final class RedisErrors {
  private static final Pattern REDIRECT = Pattern.compile("(MOVED|ASK) \\d+ (.*):(\\d{1,5})");

  /** Hosted services word the error for keys in several slots in their own ways. */
  private static final Pattern FROM_CLUSTER =
      Pattern.compile("^(CLUSTERDOWN|MOVED|ASK|TRYAGAIN)\\b|CROSSSLOT|same (hash )?slot");

  private static final Pattern REPLY = Pattern.compile("[A-Z]{3,} ");

  /**
   * A Cluster's redirect to another node.
   *
   * @param once whether that holds for this call alone, while its slot moves
   */
  public record Redirect(Address to, boolean once) {}

  private RedisErrors() {}

  public static boolean isNoScript(Throwable failure) {
    return rootMessage(failure).startsWith("NOSCRIPT");
  }

  /**
   * Returns whether a call did not run because its slot is moving, and its keys are not all in one
   * place.
   */
  public static boolean isSlotMoving(Throwable failure) {
    // The script can get the second error only before it has charged anything.
    String message = rootMessage(failure);
    return message.startsWith("TRYAGAIN") || message.contains("non local key");
  }

  /** Returns whether only a Redis with slots gives this error. */
  public static boolean isFromCluster(Throwable failure) {
    return FROM_CLUSTER.matcher(rootMessage(failure)).find();
  }

  public static @Nullable Redirect redirect(Throwable failure, Address from) {
    Matcher redirect = REDIRECT.matcher(rootMessage(failure));
    if (!redirect.matches()) {
      return null;
    }
    // The host is empty if the node does not know the target's endpoint. The target is then on the
    // same host.
    String host = redirect.group(2).isEmpty() ? from.host() : redirect.group(2);
    return new Redirect(
        new Address(host, Integer.parseInt(redirect.group(3))), redirect.group(1).equals("ASK"));
  }

  /**
   * Returns whether the call has certainly charged nothing, for a reason that lies with that
   * server.
   */
  public static boolean canTryAnotherServer(Throwable failure) {
    return wasNotSent(failure)
        || explain(failure).reason() == Reason.READ_ONLY
        || Stream.of("CLUSTERDOWN", "LOADING", "BUSY").anyMatch(rootMessage(failure)::startsWith);
  }

  public static StoreException explain(Throwable failure) {
    String message = rootMessage(failure);
    Reason reason = reason(failure, message);
    return wasNotSent(failure)
        ? StoreException.notRun(reason, message, failure)
        : new StoreException(reason, message, failure);
  }

  private static boolean wasNotSent(Throwable failure) {
    return Futures.unwrap(failure) instanceof Link.Unreachable;
  }

  private static Reason reason(Throwable failure, String message) {
    // Before Redis 7, an error inside a script is quoted within another, hence "contains".
    if (message.contains("READONLY") || message.contains("NOREPLICAS")) {
      return Reason.READ_ONLY;
    } else if (message.contains("OOM ")) {
      return Reason.OUT_OF_MEMORY;
    } else if (message.startsWith("LOADING")) {
      return Reason.LOADING;
    } else if (message.startsWith("BUSY")) {
      return Reason.BUSY;
    } else if (isFromCluster(failure)) {
      return Reason.CLUSTER;
    } else if (Stream.of("NOPERM", "NOAUTH", "WRONGPASS", "ACL ", "user executing the script")
        .anyMatch(message::contains)) {
      return Reason.DENIED;
    }
    Throwable root = rootCause(failure);
    if (root instanceof GeneralSecurityException || root instanceof SSLException) {
      return Reason.TLS;
    } else if (REPLY.matcher(message).lookingAt()) {
      return Reason.ERROR;
    }
    return root.getClass().getSimpleName().endsWith("TimeoutException")
        ? Reason.TIMEOUT
        : Reason.CONNECTION;
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = rootCause(failure);
    return requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
  }

  private static Throwable rootCause(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? failure : rootCause(cause);
  }
}
