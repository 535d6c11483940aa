package dev.ratelimit.engine.outbound;

import dev.ratelimit.admin.events.EventPublisher;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.AccessList;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.runtime.EngineSettings;
import dev.ratelimit.store.memory.MemoryLimits;
import dev.ratelimit.support.Futures;
import dev.ratelimit.testing.ManualTime;
import dev.ratelimit.testing.ScriptedStore;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Nodes with one client, on a scripted store and manual time. A key has 1,000 places on each. */
final class Fleet {

  final ManualTime time = new ManualTime();
  final ScriptedStore store = new ScriptedStore(time, 1);
  final List<Engine> nodes = new ArrayList<>();

  /** When each request was sent, in milliseconds from the start. */
  final List<Long> sent = new ArrayList<>();

  private final OutboundClient client;
  private final long startMicros;

  Fleet(int size, String limits, Duration maxWait) {
    this(size, limits, maxWait, List.of(KeyPart.parse("header:Authorization")));
  }

  Fleet(int size, String limits, Duration maxWait, List<KeyPart> key) {
    client =
        OutboundClient.of(
            "api",
            ProviderLimits.parse(limits, ZoneOffset.UTC),
            key,
            maxWait,
            Duration.ofHours(1),
            3);
    Tiers tiers = new Tiers(List.of("free"), "free");
    for (int i = 0; i < size; i++) {
      Engine node =
          new Engine(
              new PolicyRegistry(
                  tiers,
                  client.policy().behavior(),
                  ZoneOffset.UTC,
                  List.of(),
                  new AccessList(Set.of(), Set.of(), tiers)),
              store,
              new EngineSettings(
                  Duration.ofMillis(250),
                  Duration.ofHours(1),
                  new MemoryLimits(100_000, Long.MAX_VALUE),
                  2_000),
              time,
              name -> time,
              change -> {},
              new EngineListener() {},
              new EventPublisher(event -> {}));
      node.warmUp(List.of(client.policy()));
      node.outbound().switchTo(List.of(client));
      nodes.add(node);
    }
    // By then the nodes have counted each other.
    time.advanceMillis(2_000);
    startMicros = time.nowMicros();
  }

  Request send(int node) {
    return send(node, "token");
  }

  Request send(int node, String token) {
    return new Request(nodes.get(node).outbound().call(client, name -> token)).attempt();
  }

  List<Request> sendMany(int node, int count) {
    List<Request> requests = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      requests.add(send(node));
    }
    return requests;
  }

  /** Returns the most requests that any stretch of this length holds. */
  long mostWithin(long millis) {
    return sent.stream()
        .mapToLong(from -> sent.stream().filter(at -> at >= from && at < from + millis).count())
        .max()
        .orElse(0);
  }

  static ProviderHeaders headers(String... lines) {
    ProviderHeaders headers = new ProviderHeaders();
    for (String line : lines) {
      String[] parts = line.split(":", 2);
      headers.add(parts[0].strip(), List.of(parts[1]));
    }
    return headers;
  }

  /** Does what an adapter does. */
  final class Request {
    final OutboundCall call;
    final Waiter waiter = new Waiter();
    final List<Long> sentAt = new ArrayList<>();
    Throwable failure;

    Request(OutboundCall call) {
      this.call = call;
    }

    /** Returns whether it is to be sent again. */
    boolean answer(int status, String... headers) {
      CompletableFuture<Boolean> again = call.answered(status, headers(headers));
      var unused = call.release();
      if (again.join()) {
        attempt();
      }
      return again.join();
    }

    private Request attempt() {
      var unused =
          call.admit(waiter)
              .whenComplete(
                  (admitted, thrown) -> {
                    if (thrown != null) {
                      failure = Futures.unwrap(thrown);
                    } else {
                      call.sending();
                      sentAt.add((time.nowMicros() - startMicros) / 1_000);
                      sent.add(sentAt.get(sentAt.size() - 1));
                    }
                  });
      return this;
    }
  }
}
