package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gets the answers to a request's charges, all or none: from a lease, from memory of a refusal,
 * from the store, or by the failure policies.
 */
final class Inquiry {
  /**
   * The answers.
   *
   * @param answers none for a charge that its failure policy allows uncounted
   * @param denied a charge that its failure policy refuses; then nothing has been charged
   */
  record Result(List<Answer> answers, @Nullable Charge denied) {
    static final Result NOTHING = new Result(List.of(), null);

    boolean fits() {
      for (Answer answer : answers) {
        if (!answer.fits()) {
          return false;
        }
      }
      return denied == null;
    }

    Source sourceOf(Charge charge) {
      for (int i = 0; i < answers.size(); i++) {
        if (answers.get(i).charge().sharesCountsWith(charge)) {
          return answers.get(i).source();
        }
      }
      return charge.allowance().counters().isEmpty() ? Source.LOCAL : Source.FALLBACK;
    }
  }

  private final Stores stores;
  private final RefusalMemory refusals;
  private final Corrections corrections;

  private final Leases leases;

  Inquiry(Stores stores, RefusalMemory refusals, Corrections corrections, Leases leases) {
    this.leases = leases;
    this.stores = stores;
    this.refusals = refusals;
    this.corrections = corrections;
  }

  /** Takes charges that each have a limit to count. */
  Result ask(List<Charge> charges, Terms terms) {
    if (!stores.isRemote()) {
      return askShard(charges, terms);
    }
    for (int i = 0; i < charges.size(); i++) {
      if (charges.get(i).allowance().consistency() != Consistency.EXACT) {
        return askLeasesFirst(charges, terms);
      }
    }
    return askStore(charges, terms);
  }

  /** Spends a {@linkplain Allowance#isPlain plain} charge on this node, or returns null. */
  @Nullable Answer askPlain(Charge charge) {
    if (stores.isRemote()) {
      return charge.allowance().consistency() == Consistency.EXACT
          ? null
          : leases.take(charge, true);
    }
    Check check =
        new Check(
            charge.allowance().counters().get(0),
            charge.subject(),
            Check.Action.SPEND,
            charge.cost(),
            0);
    return new Answer(charge, List.of(stores.decideInMemory(check)), Source.STORE);
  }

  /** Spends the charge to which {@link #askPlain} had no answer. */
  Result askAfterPlain(List<Charge> one) {
    return teachingLeases(askStore(one, Terms.SPEND));
  }

  private Result teachingLeases(Result stored) {
    for (Answer answer : stored.answers) {
      if (answer.source() == Source.STORE
          && answer.charge().allowance().consistency() != Consistency.EXACT) {
        leases.learn(answer);
      }
    }
    return stored;
  }

  private Result askLeasesFirst(List<Charge> charges, Terms terms) {
    List<Answer> answers = new ArrayList<>(charges.size());
    List<Charge> rest = new ArrayList<>(0);
    boolean spending = terms.action() == Check.Action.SPEND;
    int spent = 0;
    for (int i = 0; i < charges.size(); i++) {
      Charge charge = charges.get(i);
      Consistency consistency = charge.allowance().consistency();
      // A look is no request that must not wait, and a node may know nothing of the subject.
      boolean forStore =
          consistency == Consistency.EXACT
              || (consistency == Consistency.ASYNC && terms.action() == Check.Action.PEEK);
      Answer answer = forStore ? null : leases.take(charge, spending);
      if (answer == null) {
        rest.add(charge);
      } else {
        answers.add(answer);
        spending &= answer.fits();
        spent += spending ? 1 : 0;
      }
    }
    if (rest.isEmpty() && spending) {
      return new Result(answers, null);
    }
    Result stored =
        rest.isEmpty() ? Result.NOTHING : askStore(rest, spending ? terms : terms.looking());
    if (spent > 0 && !(spending && stored.fits())) {
      // Unlike other refunds, these do not outdate a refusal by the store.
      for (Answer answer : answers.subList(0, spent)) {
        corrections.returnToLease(answer);
      }
    }
    answers.addAll(teachingLeases(stored).answers);
    return new Result(answers, stored.denied);
  }

  private Result askStore(List<Charge> charges, Terms terms) {
    List<Answer> recalled = terms.refusalIsFinal() ? refusals.recall(charges) : null;
    if (recalled != null) {
      return new Result(recalled, null);
    }
    RefusalMemory.Question question = refusals.ask(charges);
    Collection<List<Charge>> byShard = byShard(charges);
    Result result = byShard.size() == 1 ? askShard(charges, terms) : askInTurn(byShard, terms);
    if (terms.refusalIsFinal() && isAllFromStore(result, charges)) {
      // The refunds between shards are no news to these answers.
      refusals.remember(
          charges,
          byShard.size() == 1 ? question : refusals.repeat(question, charges),
          result.answers);
    }
    return result;
  }

  /**
   * Orders the shards so that a count that many share comes last. Then a caller whom its own limit
   * refuses never holds a part of it, not even until a refund.
   */
  private Collection<List<Charge>> byShard(List<Charge> charges) {
    int first = stores.shardOf(charges.get(0).subject());
    for (int i = 1; i < charges.size(); i++) {
      if (stores.shardOf(charges.get(i).subject()) != first) {
        return charges.stream()
            .sorted(Comparator.comparing(charge -> charge.subject().kind().isShared()))
            .collect(
                Collectors.groupingBy(
                    charge -> stores.shardOf(charge.subject()),
                    LinkedHashMap::new,
                    Collectors.toList()))
            .values();
      }
    }
    return List.of(charges);
  }

  /** After a refusal it only looks at the other shards, whose waits may be longer, and refunds. */
  private Result askInTurn(Collection<List<Charge>> byShard, Terms terms) {
    List<Answer> answers = new ArrayList<>();
    List<Answer> spent = new ArrayList<>();
    Result refusal = null;
    for (List<Charge> charges : byShard) {
      Result part = askShard(charges, refusal == null ? terms : terms.looking());
      answers.addAll(part.answers);
      if (refusal == null && !part.fits()) {
        refusal = part;
      } else if (refusal == null && terms.action() == Check.Action.SPEND) {
        spent.addAll(part.answers);
      }
    }
    if (refusal == null) {
      return new Result(answers, null);
    }
    corrections.close(spent.stream().map(Payment::new).toList(), payment -> Refund.UNUSED).await();
    return new Result(answers, refusal.denied);
  }

  private Result askShard(List<Charge> charges, Terms terms) {
    List<Answer> answers = decide(charges, terms, Source.STORE);
    if (answers != null) {
      return new Result(answers, null);
    }
    List<Charge> local = new ArrayList<>();
    for (Charge charge : charges) {
      OnStoreFailure mode = charge.policy().behavior().onStoreFailure();
      if (mode == OnStoreFailure.DENY && charge.due() > 0) {
        return new Result(List.of(), charge);
      } else if (mode == OnStoreFailure.LOCAL) {
        local.add(charge);
      }
    }
    return new Result(requireNonNull(decide(local, terms, Source.FALLBACK)), null);
  }

  /** Returns null if the store fails. */
  private @Nullable List<Answer> decide(List<Charge> charges, Terms terms, Source source) {
    List<Check> checks = new ArrayList<>(charges.size());
    for (int i = 0; i < charges.size(); i++) {
      charges.get(i).addChecksTo(checks, terms);
    }
    List<Verdict> verdicts = stores.decide(checks, source, terms.grace());
    return verdicts == null ? null : Answer.split(charges, verdicts, source);
  }

  private static boolean isAllFromStore(Result result, List<Charge> charges) {
    for (Answer answer : result.answers) {
      if (answer.source() != Source.STORE) {
        return false;
      }
    }
    return result.answers.size() == charges.size();
  }
}
