package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The requests of one script call, and their wire format, which {@code decide.lua} describes. */
final class Batch {

  /** Bounds how long one call holds Redis, and stays well under what Lua can unpack. */
  private static final int FULL_AT_CHECKS = 256;

  private static final int HEADER_BYTES = 3 * Double.BYTES + 2 * Short.BYTES;
  private static final int LIMIT_BYTES = 1 + 3 * Double.BYTES;
  private static final int CHECK_BYTES = 1 + 2 * Short.BYTES + Double.BYTES;
  private static final byte TOKEN_BUCKET = 1;

  private final List<Request> requests = new ArrayList<>();
  private final Map<RedisKey, Integer> keyNumbers = new LinkedHashMap<>();
  private final Map<Limit, Integer> limitNumbers = new LinkedHashMap<>();
  private int checkCount;

  void add(Request request) {
    requests.add(request);
    checkCount += request.checks().size();
  }

  boolean isEmpty() {
    return requests.isEmpty();
  }

  boolean isFull() {
    return checkCount >= FULL_AT_CHECKS;
  }

  List<Request> requests() {
    return requests;
  }

  /**
   * Returns the script's keys, followed by its one argument.
   *
   * @param nowMicros the time to decide at, or 0 for Redis's own
   * @param deadlineMicros the time after which the script must not charge, or 0 for none
   */
  byte[][] encode(long nowMicros, long deadlineMicros) {
    ByteBuffer checks =
        ByteBuffer.allocate(checkCount * CHECK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (Request request : requests) {
      int size = request.checks().size();
      for (int i = 0; i < size; i++) {
        Check check = request.checks().get(i);
        checks
            .putShort(number(keyNumbers, request.keys().get(i)))
            .putShort(number(limitNumbers, check.counter().limit()))
            .putDouble((double) check.cost())
            .put((byte) (i == size - 1 ? 1 : 0));
      }
    }
    ByteBuffer argument =
        ByteBuffer.allocate(HEADER_BYTES + limitNumbers.size() * LIMIT_BYTES + checks.capacity())
            .order(ByteOrder.LITTLE_ENDIAN)
            .putDouble((double) nowMicros)
            .putDouble((double) deadlineMicros)
            .putDouble(nowMicros == 0 ? 0 : (double) MicroClock.SKEW_MICROS)
            .putShort((short) limitNumbers.size())
            .putShort((short) checkCount);
    limitNumbers.keySet().forEach(limit -> putLimit(argument, limit));
    argument.put(checks.flip());

    byte[][] keysAndArgument = new byte[keyNumbers.size() + 1][];
    keyNumbers.forEach((key, number) -> keysAndArgument[number - 1] = key.bytes());
    keysAndArgument[keyNumbers.size()] = argument.array();
    return keysAndArgument;
  }

  /** Answers each request from the verdicts that {@code reply} is positioned at. */
  void complete(ByteBuffer reply) {
    for (Request request : requests) {
      List<Verdict> verdicts = new ArrayList<>(request.checks().size());
      for (int i = 0; i < request.checks().size(); i++) {
        verdicts.add(
            new Verdict(
                (long) reply.getDouble(), (long) reply.getDouble(), (long) reply.getDouble()));
      }
      request.answer().complete(verdicts);
    }
  }

  void fail(StoreException failure) {
    requests.forEach(request -> request.answer().completeExceptionally(failure));
  }

  private static void putLimit(ByteBuffer out, Limit limit) {
    TokenBucket bucket = (TokenBucket) limit;
    out.put(TOKEN_BUCKET)
        .putDouble((double) bucket.count())
        .putDouble((double) bucket.periodMicros())
        .putDouble((double) bucket.capacity());
  }

  /** Numbers distinct values from 1, as Lua does. */
  private static <T> short number(Map<T, Integer> numbers, T value) {
    return numbers.computeIfAbsent(value, unused -> numbers.size() + 1).shortValue();
  }
}
