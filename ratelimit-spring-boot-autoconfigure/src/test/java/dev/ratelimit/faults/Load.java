package dev.ratelimit.faults;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Clients that keep asking the nodes, each at most 100 times a second, health checks included. */
final class Load implements AutoCloseable {
  static final Duration PAUSE = Duration.ofMillis(10);

  private static final int CALLERS = 200;

  /**
   * What the clients saw in a while.
   *
   * @param statuses their counts; 0 stands for no response
   */
  record Seen(Map<Integer, Long> statuses, AtomicLong longestNanos) {
    Seen() {
      this(new ConcurrentHashMap<>(), new AtomicLong());
    }

    long requests() {
      return statuses.values().stream().mapToLong(count -> count).sum();
    }

    Duration longest() {
      return Duration.ofNanos(longestNanos.get());
    }
  }

  private final ScheduledExecutorService clients;
  private final AtomicReference<Seen> seen = new AtomicReference<>(new Seen());
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong steadySent = new AtomicLong();
  private volatile Ledger ledger;

  Load(List<Node> nodes, int clientsPerNode) {
    clients = Executors.newScheduledThreadPool(nodes.size() * clientsPerNode);
    for (Node node : nodes) {
      for (int i = 0; i < clientsPerNode; i++) {
        int client = i;
        AtomicLong turns = new AtomicLong();
        var unused =
            clients.scheduleWithFixedDelay(
                () -> takeTurn(node, client, turns.getAndIncrement()),
                i,
                PAUSE.toMillis(),
                TimeUnit.MILLISECONDS);
      }
    }
  }

  /** Gives every second request to the ledger's callers; with null, none. */
  void recordIn(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Waits until so many more requests have been sent. */
  void awaitRequests(int count) {
    long goal = sent.get() + count;
    await().atMost(Duration.ofMinutes(1)).until(() -> sent.get() >= goal);
  }

  /** Returns what was seen since the last call. */
  Seen take() {
    return seen.getAndSet(new Seen());
  }

  @Override
  public void close() {
    clients.shutdownNow();
  }

  private void takeTurn(Node node, int client, long turn) {
    sent.incrementAndGet();
    Ledger open = ledger;
    if (open != null && turn % 2 == 0) {
      Ledger.Account account = open.account(client, turn / 2);
      if (ask(node, "/" + account.consistency.policy(), account.caller) == 200) {
        account.served.incrementAndGet();
      }
    } else {
      long number = steadySent.incrementAndGet();
      String path = number % 97 == 0 ? "/actuator/health" : number % 3 == 0 ? "/allow" : "/local";
      ask(node, path, "steady-" + number % CALLERS);
    }
  }

  private int ask(Node node, String path, String caller) {
    long start = System.nanoTime();
    int status;
    try {
      status = node.get(path, caller).statusCode();
    } catch (IllegalStateException noResponse) {
      status = 0;
    }
    seen.get().longestNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
    seen.get().statuses.merge(status, 1L, Long::sum);
    return status;
  }
}
