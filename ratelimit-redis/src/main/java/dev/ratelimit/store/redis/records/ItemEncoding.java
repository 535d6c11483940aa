package dev.ratelimit.store.redis.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.SharedRecords.Item;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Items as {@code records.lua} and {@code overrides.lua} take and give them. */
final class ItemEncoding {

  private ItemEncoding() {}

  static byte[] encode(Item item) {
    byte[] id = item.id().getBytes(UTF_8);
    byte[] text =
        item.fields().stream()
            .map(field -> URLEncoder.encode(field, UTF_8))
            .collect(Collectors.joining(" "))
            .getBytes(UTF_8);
    return ByteBuffer.allocate(Double.BYTES + 2 * Short.BYTES + id.length + text.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putDouble((double) item.lifeMicros())
        .putShort((short) id.length)
        .put(id)
        .putShort((short) text.length)
        .put(text)
        .array();
  }

  /** Reads the rest of the buffer, including items that have ended. */
  static List<Item> decode(ByteBuffer stored, long now) {
    List<Item> items = new ArrayList<>();
    try {
      while (stored.hasRemaining()) {
        long life = Item.lifeOf((long) stored.getDouble(), now);
        String id = text(stored);
        String text = text(stored);
        List<String> fields =
            text.isEmpty()
                ? List.of()
                : Stream.of(text.split(" ", -1))
                    .map(field -> URLDecoder.decode(field, UTF_8))
                    .toList();
        items.add(new Item(id, fields, life));
      }
    } catch (BufferUnderflowException | IllegalArgumentException damaged) {
      // The items before the damage still hold.
    }
    return items;
  }

  private static String text(ByteBuffer stored) {
    byte[] bytes = new byte[Short.toUnsignedInt(stored.getShort())];
    stored.get(bytes);
    return new String(bytes, UTF_8);
  }
}
