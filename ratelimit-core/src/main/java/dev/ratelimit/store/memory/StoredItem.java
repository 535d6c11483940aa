package dev.ratelimit.store.memory;

import dev.ratelimit.store.SharedRecords.Item;
import java.util.List;

/** An item with the time when it ends. */
record StoredItem(String id, List<String> fields, long endMicros) {

  static StoredItem of(Item item, long now) {
    return new StoredItem(item.id(), item.fields(), Item.endOf(item.lifeMicros(), now));
  }

  Item at(long now) {
    return new Item(id, fields, Item.lifeOf(endMicros, now));
  }
}
