package dev.ratelimit.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What was served to one fault's own callers, to be compared with their monthly quotas in Redis.
 *
 * <p>Each caller is judged by itself. One client on each node asks for it, so a node has one
 * request and one payment of that caller in flight when Redis fails. Then the circuit breaker
 * opens, and all that follows must be replayed.
 */
final class Ledger {
  private static final int CALLERS_PER_CLIENT = 2;

  /** One for each of its callers in each of the three consistencies. */
  private static final int ACCOUNTS_PER_CLIENT = 3 * CALLERS_PER_CLIENT;

  /** A client alternates between these callers and the rest of the load. */
  private static final Duration SHORTEST_GAP = Load.PAUSE.multipliedBy(2L * ACCOUNTS_PER_CLIENT);

  /** A leased block is for 5 s of requests, and at least for four times the first. */
  private static final long BLOCK = requestsIn(Duration.ofSeconds(5)) + 4;

  /** An async payment is for the second after the last one was answered. */
  private static final long PAYMENT = requestsIn(Node.TIMEOUT.plusSeconds(1));

  /** How many permits one node can leave wrong in one caller's count. */
  enum Consistency {
    EXACT(1, 0, 1),
    /** Its requests without a permit are exact. A quarter is left when it buys the next block. */
    LEASED(1, BLOCK + BLOCK / 4, BLOCK),
    ASYNC(PAYMENT, 0, PAYMENT);

    /** Served, but charged by a call that may have run, which is never sent again. */
    final long unconfirmed;

    /** Paid for by a purchase whose answer was lost, or given back by a refund that was. */
    final long unspent;

    /** Charged by the last call that a master answered, which its replica may not have. */
    final long unreplicated;

    Consistency(long unconfirmed, long unspent, long unreplicated) {
      this.unconfirmed = unconfirmed;
      this.unspent = unspent;
      this.unreplicated = unreplicated;
    }

    String policy() {
      return "quota-" + name().toLowerCase(Locale.ROOT);
    }
  }

  /** One caller of one policy. */
  static final class Account {
    final Consistency consistency;
    final String caller;
    final AtomicLong served = new AtomicLong();
    private long servedByTwoMasters;
    private long charged;

    Account(Consistency consistency, String caller) {
      this.consistency = consistency;
      this.caller = caller;
    }

    private long difference() {
      return charged - served.get();
    }
  }

  private final List<Account> accounts;

  Ledger(String name, int clientsPerNode) {
    accounts =
        IntStream.range(0, clientsPerNode * CALLERS_PER_CLIENT)
            .mapToObj(i -> name.replaceAll("\\W+", "-") + "-" + i)
            .flatMap(caller -> Stream.of(Consistency.values()).map(c -> new Account(c, caller)))
            .toList();
  }

  /** Returns the account for a client's next request. */
  Account account(int client, long turn) {
    return accounts.get(client * ACCOUNTS_PER_CLIENT + (int) (turn % ACCOUNTS_PER_CLIENT));
  }

  /** Runs a step during which a master takes writes that its successor never gets. */
  void withTwoMasters(Runnable step) {
    accounts.forEach(account -> account.servedByTwoMasters -= account.served.get());
    step.run();
    accounts.forEach(account -> account.servedByTwoMasters += account.served.get());
  }

  /** Reads Redis's counts, and returns whether they are as they were at the last reading. */
  boolean read(Node node) {
    boolean same = true;
    for (Account account : accounts) {
      long charged = node.charged(account.consistency.policy(), account.caller);
      same &= charged == account.charged;
      account.charged = charged;
    }
    return same;
  }

  /** Without a failed call or a failover, the counts must be exact. */
  void assertBalanced(int nodes, boolean callsFailed, boolean failover) {
    for (Account account : accounts) {
      Consistency consistency = account.consistency;
      long below =
          nodes * (callsFailed ? consistency.unconfirmed : 0)
              + nodes * (failover ? consistency.unreplicated : 0)
              + account.servedByTwoMasters;
      long above = callsFailed || failover ? nodes * consistency.unspent : 0;
      assertThat(account.served).hasPositiveValue();
      assertThat(account.difference())
          .as(
              "Redis's count less the %s served to %s under %s",
              account.served, account.caller, consistency.policy())
          .isBetween(-below, above);
    }
  }

  /** Returns a cell for each consistency: what was served, and how far Redis is from that. */
  String cells() {
    return Stream.of(Consistency.values()).map(this::cell).collect(Collectors.joining(" | "));
  }

  private String cell(Consistency consistency) {
    List<Account> own = accounts.stream().filter(one -> one.consistency == consistency).toList();
    long difference = own.stream().mapToLong(Account::difference).sum();
    return String.format(
        Locale.ROOT,
        difference == 0 ? "%,d (%d)" : "%,d (%+,d)",
        own.stream().mapToLong(account -> account.served.get()).sum(),
        difference);
  }

  /** Returns the most requests that one node gets from one caller in that time. */
  private static long requestsIn(Duration time) {
    return time.dividedBy(SHORTEST_GAP) + 1;
  }
}
