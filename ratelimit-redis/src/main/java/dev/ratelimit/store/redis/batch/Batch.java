package dev.ratelimit.store.redis.batch;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.redis.keys.RedisKey;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.support.MicroClock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The requests of one script call, and their wire format, which {@code decide.lua} describes. */
final class Batch {

  /** Bounds how long one call holds Redis, and stays well under what Lua can unpack. */
  private static final int FULL_AT_CHECKS = 256;

  private static final int HEADER_BYTES = Long.BYTES + 3 * Double.BYTES + 2 * Short.BYTES;
  private static final int CHECK_BYTES = 1 + 2 * Short.BYTES + 2 * Double.BYTES;
  private static final int LAST_OF_REQUEST = 4;

  private final List<Request> requests = new ArrayList<>();
  private int checkCount;

  /** The requests as they were last encoded, merged where they can be. */
  private List<Request> sent = List.of();

  void add(Request request) {
    requests.add(request);
    checkCount += request.checks().size();
  }

  boolean isEmpty() {
    return requests.isEmpty();
  }

  /**
   * Drops the requests that timed out while a connection was sought. Returns whether any is left.
   */
  boolean dropAbandoned() {
    if (requests.removeIf(Request::dropIfAbandoned)) {
      checkCount = requests.stream().mapToInt(request -> request.checks().size()).sum();
    }
    return !requests.isEmpty();
  }

  boolean isOneMergedRequest() {
    return sent.size() == 1 && requests.size() > 1;
  }

  boolean isFull() {
    return checkCount >= FULL_AT_CHECKS;
  }

  /**
   * Returns the earliest deadline of the requests. A request that is still waiting past its
   * deadline has had its timeout extended, and counts as having a full timeout left.
   */
  long deadlineMicros(long nowMicros, long timeoutMicros) {
    long earliest = nowMicros + timeoutMicros;
    for (Request request : requests) {
      if (request.deadlineMicros() > nowMicros || request.answer().isDone()) {
        earliest = Math.min(earliest, request.deadlineMicros());
      }
    }
    return earliest;
  }

  List<Request> requests() {
    return requests;
  }

  /**
   * Returns the script's keys, followed by its one argument.
   *
   * @param nowMicros the time to decide at, or this node's idea of Redis's time
   * @param serverClock whether Redis decides at its own time
   * @param deadlineMicros the time after which the script must not charge, or 0 for none
   */
  byte[][] encode(
      Merger merger,
      @Nullable RedisKey routingKey,
      long nowMicros,
      boolean serverClock,
      long deadlineMicros) {
    sent = merger.merge(requests);
    Map<RedisKey, Integer> keyNumbers = new HashMap<>(2 * checkCount);
    if (routingKey != null) {
      keyNumbers.put(routingKey, 1);
    }
    Map<Limit, Integer> limitNumbers = new HashMap<>();
    List<Counter> oneForEachLimit = new ArrayList<>();
    ByteBuffer checks =
        ByteBuffer.allocate(checkCount * CHECK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (Request request : sent) {
      int size = request.checks().size();
      for (int i = 0; i < size; i++) {
        Check check = request.checks().get(i);
        checks
            .putShort(number(keyNumbers, request.keys().get(i)))
            .putShort(number(limitNumbers, check.counter().limit()))
            .putDouble((double) check.cost())
            .putDouble((double) check.token())
            .put((byte) (code(check.action()) + (i == size - 1 ? LAST_OF_REQUEST : 0)));
        if (limitNumbers.size() > oneForEachLimit.size()) {
          oneForEachLimit.add(check.counter());
        }
        if (check.counter().hasClosedPeriod()) {
          keyNumbers.putIfAbsent(
              RedisKeys.ofClosedPeriod(request.keys().get(i)), keyNumbers.size() + 1);
        }
      }
    }

    int limitBytes = 0;
    for (Counter counter : oneForEachLimit) {
      limitBytes += LimitEncoding.bytesOf(counter.limit());
    }
    ByteBuffer argument =
        ByteBuffer.allocate(HEADER_BYTES + limitBytes + checks.position())
            .order(ByteOrder.LITTLE_ENDIAN)
            .putLong(ThreadLocalRandom.current().nextLong())
            .putDouble(serverClock ? 0 : (double) nowMicros)
            .putDouble((double) deadlineMicros)
            .putDouble(serverClock ? 0 : (double) MicroClock.SKEW_MICROS)
            .putShort((short) limitNumbers.size())
            .putShort((short) (checks.position() / CHECK_BYTES));

    for (Counter counter : oneForEachLimit) {
      LimitEncoding.put(argument, counter, nowMicros);
    }
    argument.put(checks.flip());

    byte[][] keysAndArgument = new byte[keyNumbers.size() + 1][];
    keyNumbers.forEach((key, number) -> keysAndArgument[number - 1] = key.bytes());
    keysAndArgument[keyNumbers.size()] = argument.array();
    return keysAndArgument;
  }

  /** Answers each request from the results that {@code reply} is positioned at. */
  void complete(ByteBuffer reply) {
    for (Request request : sent) {
      List<CheckResult> results = new ArrayList<>(request.checks().size());
      for (int i = 0; i < request.checks().size(); i++) {
        results.add(
            new CheckResult(
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                (long) reply.getDouble(),
                (long) reply.getDouble()));
      }
      request.answer().complete(results);
    }
  }

  void fail(StoreException failure) {
    requests.forEach(request -> request.answer().completeExceptionally(failure));
  }

  private static int code(Check.Action action) {
    return switch (action) {
      case SPEND -> 0;
      case PEEK -> 1;
      case ADJUST -> 2;
      case READ_CLOSED -> 3;
    };
  }

  /** Numbers distinct values from 1, as Lua does. */
  private static <T> short number(Map<T, Integer> numbers, T value) {
    Integer known = numbers.putIfAbsent(value, numbers.size() + 1);
    return (short) (known != null ? known : numbers.size());
  }
}
