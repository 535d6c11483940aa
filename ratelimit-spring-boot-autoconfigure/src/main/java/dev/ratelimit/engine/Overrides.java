package dev.ratelimit.engine;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Keeps this node in step with the operators' board, which holds the overrides and tells of resets.
 * Requests look at a copy, so they pay no round trip, and it stays in force during an outage.
 */
public final class Overrides {

  private static final Log log = LogFactory.getLog(Overrides.class);
  private static final int MAX_OVERRIDES = 2_000;
  private static final int LONGEST_LABEL = 200;
  private static final String RESET = "reset:";
  private static final long RESET_LIFE_MICROS = 30_000_000;

  private final Stores stores;
  private final Policies policies;
  private final MicroClock clock;
  private final BiConsumer<Policy, String> onReset;

  /** Held while the store is asked, so that an older page never follows a newer one. */
  private final ReentrantLock lock = new ReentrantLock();

  private Boards.Page page = Boards.Page.BLANK;
  private volatile List<KeyOverride> known = List.of();

  /** The consumer gets the policy and the subject's reference of each reset, on any node. */
  Overrides(
      Stores stores, Policies policies, MicroClock clock, BiConsumer<Policy, String> onReset) {
    this.stores = stores;
    this.policies = policies;
    this.clock = clock;
    this.onReset = onReset;
  }

  /** Returns the overrides that have not ended, oldest first. */
  public List<KeyOverride> list() {
    long now = clock.nowMicros();
    return known.stream().filter(override -> now < override.endMicros()).toList();
  }

  /** Returns the policy's override for the key with that label, or null. */
  public @Nullable KeyOverride find(Policy policy, String label) {
    return list().stream()
        .filter(override -> override.isUnder(policy) && override.label().equals(shortened(label)))
        .findFirst()
        .orElse(null);
  }

  /** Returns why today's settings keep an override from applying, or null if it applies. */
  public @Nullable String problemOf(KeyOverride override) {
    try {
      policies.allowanceFor(policies.withHandle(override.policy()), override);
      return null;
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
  }

  /**
   * Gives a key a tier or limits; the other is empty. Blocks.
   *
   * @throws IllegalArgumentException if it is not valid, or there are too many
   * @throws StoreException if the store fails
   */
  public void set(
      Policy policy, Subject subject, String tier, String limits, @Nullable Duration ttl) {
    long now = clock.nowMicros();
    KeyOverride override =
        new KeyOverride(
            policy.handle(),
            subject.reference(),
            shortened(subject.label()),
            tier,
            limits,
            ttl == null ? Verdict.NEVER : now + TimeUnit.MICROSECONDS.convert(ttl));
    stores.cover(policies.allowanceFor(policy, override).limits().list());
    refresh();
    Boards.Note note = override.note(now);
    boolean room = list().size() < MAX_OVERRIDES || find(policy, subject.label()) != null;
    if (!room || !fits(note)) {
      throw new IllegalArgumentException(
          "There is room for %,d overrides, in 1 MB. Remove some, or define a tier."
              .formatted(MAX_OVERRIDES));
    }
  }

  /** Blocks, and may throw a {@link StoreException}. */
  public void remove(KeyOverride override) {
    post(new Boards.Note(override.note(0).id(), List.of(), 0));
  }

  /** Reads the board if it has changed. Blocks, and may throw a {@link StoreException}. */
  public void refresh() {
    exchange(() -> stores.read(Boards.Board.OVERRIDES, page));
  }

  /** Puts the overrides on policies that are about to come into force, and then runs that step. */
  void carryOver(Policies next, Runnable bringIntoForce) {
    lock.lock();
    try {
      apply(next);
      bringIntoForce.run();
    } finally {
      lock.unlock();
    }
  }

  void announceReset(Policy policy, Subject subject) {
    Boards.Note note =
        new Boards.Note(
            RESET + UUID.randomUUID(),
            List.of(policy.handle(), subject.reference()),
            RESET_LIFE_MICROS);
    Assert.isTrue(
        fits(note),
        "The counts are reset, but there is no room to tell other nodes' leases. Remove some overrides.");
  }

  /** Posts a note, and returns whether the board took it. */
  private boolean fits(Boards.Note note) {
    return post(note).notes().stream()
        .anyMatch(kept -> kept.id().equals(note.id()) && kept.fields().equals(note.fields()));
  }

  private Boards.Page post(Boards.Note note) {
    return exchange(() -> stores.post(Boards.Board.OVERRIDES, note));
  }

  private Boards.Page exchange(Supplier<Boards.Page> call) {
    lock.lock();
    try {
      Boards.Page next = call.get();
      if (next.version() != page.version()) {
        if (next.version() == 0
            && list().stream()
                .anyMatch(one -> one.endMicros() > clock.nowMicros() + RESET_LIFE_MICROS)) {
          log.warn("Redis has lost its data, and with it the overrides. Set them again.");
        }
        long now = clock.nowMicros();
        known =
            next.notes().stream()
                .map(note -> KeyOverride.read(note, now))
                .filter(Objects::nonNull)
                .toList();
        apply(policies);
        hearResets(next);
        page = next;
      }
      return next;
    } finally {
      lock.unlock();
    }
  }

  private void hearResets(Boards.Page next) {
    Set<String> heard = page.notes().stream().map(Boards.Note::id).collect(Collectors.toSet());
    for (Boards.Note note : next.notes()) {
      if (note.id().startsWith(RESET) && note.fields().size() >= 2 && !heard.contains(note.id())) {
        policies.all().stream()
            .filter(policy -> policy.handle().equals(note.fields().get(0)))
            .forEach(policy -> onReset.accept(policy, note.fields().get(1)));
      }
    }
  }

  private void apply(Policies target) {
    Map<String, List<KeyOverride>> byPolicy =
        list().stream().collect(Collectors.groupingBy(one -> Names.canonical(one.policy())));
    for (Policy policy : target.all()) {
      Map<String, OverrideTable.Row> rows = new HashMap<>();
      for (KeyOverride override :
          byPolicy.getOrDefault(Names.canonical(policy.handle()), List.of())) {
        try {
          Allowance kept = policy.overrides().sameAs(override);
          Allowance allowance = kept != null ? kept : target.allowanceFor(policy, override);
          stores.cover(allowance.limits().list());
          rows.put(override.reference(), new OverrideTable.Row(allowance, override.endMicros()));
        } catch (IllegalArgumentException e) {
          log.warn(
              "An override of policy '%s' is ignored. %s"
                  .formatted(policy.handle(), e.getMessage()));
        }
      }
      policy.setOverrides(new OverrideTable(rows, clock));
    }
  }

  private static String shortened(String label) {
    return StringUtils.truncate(label, LONGEST_LABEL);
  }
}
