package dev.ratelimit.admin;

import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.StoreException;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells every node of resets and refreshes: this one at once, and the others through the log. */
final class Notices {

  private static final Logger log = LoggerFactory.getLogger(Notices.class);
  private static final int LONGEST_CALLER_ID = 1_024;
  private static final int MAX_UNSENT = 10_000;
  private static final String RESET = "reset";
  private static final String REFRESH = "refresh";

  /**
   * Refreshes that Redis did not accept. If this queue is full, other nodes see the change only
   * when their caches expire.
   */
  private final Queue<Item> unsent = new LinkedBlockingQueue<>(MAX_UNSENT);

  private final AdminStore store;
  private final PolicyRegistry policies;
  private final BiConsumer<Policy, String> onReset;
  private final List<Consumer<String>> onRefresh = new CopyOnWriteArrayList<>();
  private final List<Runnable> onMissed = new CopyOnWriteArrayList<>();

  /** The first field of each notice, by which a node knows its own. */
  private final String node = Long.toHexString(UUID.randomUUID().getLeastSignificantBits());

  Notices(AdminStore store, PolicyRegistry policies, BiConsumer<Policy, String> onReset) {
    this.store = store;
    this.policies = policies;
    this.onReset = onReset;
  }

  void onRefresh(Consumer<String> listener) {
    onRefresh.add(listener);
  }

  void onMissed(Runnable listener) {
    onMissed.add(listener);
  }

  void announceReset(Policy policy, LimitKey limitKey) {
    announce(new Item(RESET, List.of(node, policy.handle(), limitKey.reference()), 0));
  }

  void announceRefresh(String callerId) {
    if (callerId.length() > LONGEST_CALLER_ID) {
      throw new IllegalArgumentException(
          "A caller's id may have up to 1,024 characters, but this has " + callerId.length() + ".");
    }
    Item notice = new Item(REFRESH, List.of(node, callerId), 0);
    try {
      announce(notice);
    } catch (StoreException e) {
      unsent.offer(notice);
      throw e;
    }
  }

  /** Retries the refreshes that could not be written to the store. */
  void resend() {
    for (Item notice; (notice = unsent.peek()) != null; unsent.remove(notice)) {
      store.write(OverrideStore.Write.ANNOUNCE, List.of(notice));
    }
  }

  /** Acts on an item of the log, if it is another node's notice. */
  void receive(Item item) {
    if (!item.fields().isEmpty() && !item.fields().get(0).equals(node)) {
      deliver(item);
    }
  }

  void receiveReset(String handle, String reference) {
    policies.all().stream()
        .filter(policy -> policy.handle().equals(handle))
        .forEach(policy -> onReset.accept(policy, reference));
  }

  void noteMissed() {
    onMissed.forEach(Notices::runListener);
  }

  private void announce(Item notice) {
    deliver(notice);
    if (store.isShared()) {
      store.write(OverrideStore.Write.ANNOUNCE, List.of(notice));
    }
  }

  private void deliver(Item item) {
    List<String> fields = item.fields();
    if (item.id().equals(RESET) && fields.size() >= 3) {
      receiveReset(fields.get(1), fields.get(2));
    } else if (item.id().equals(REFRESH) && fields.size() >= 2) {
      onRefresh.forEach(listener -> runListener(() -> listener.accept(fields.get(1))));
    }
  }

  /** A listener that fails must not keep this node from following the log. */
  private static void runListener(Runnable listener) {
    try {
      listener.run();
    } catch (RuntimeException e) {
      log.warn("A listener for refreshes failed.", e);
    }
  }
}
