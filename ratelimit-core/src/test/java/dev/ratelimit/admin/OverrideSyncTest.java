package dev.ratelimit.admin;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.SharedRecords.RecordSet;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OverrideSyncTest {
  private static final TestPolicy POLICY = policy("p", "10/min");

  private final TestNode here = new TestNode(POLICY);
  private final TestNode there = new TestNode(here, POLICY);

  @Test
  void aPermanentOverrideReturnsWhenATemporaryOneOnTopEnds() {
    set(here, "a", "20/min", null);
    set(here, "a", "70/min", Duration.ofSeconds(2));
    assertThat(syncedLimits(there, "a")).isEqualTo("70/min");

    here.time.advanceMillis(2_000);

    assertThat(limits(there, "a")).isEqualTo("20/min");
    assertThat(limits(new TestNode(here, POLICY), "a")).isEqualTo("20/min");
    assertThat(sync(there).list()).extracting(KeyOverride::limits).containsExactly("20/min");
  }

  @Test
  void aPermanentOverrideEndsATemporaryOne() {
    set(here, "a", "70/min", Duration.ofHours(1));
    set(there, "a", "blocked", null);

    assertThat(syncedLimits(here, "a")).isEqualTo("blocked");
  }

  @Test
  void aRemovalTakesBothOverrides() {
    set(here, "a", "20/min", null);
    set(here, "a", "70/min", Duration.ofHours(1));

    remove(there, "a");

    assertThat(syncedLimits(here, "a")).isEqualTo("10/min");
    assertThat(sync(here).count()).isZero();
  }

  @Test
  void withTwoThousandOverridesAnOperatorCanStillBlockAnAttacker() {
    IntStream.range(0, 2_000).forEach(i -> set(here, "c" + i, "20/min", null));

    set(here, "attacker", "blocked", null);

    assertThat(syncedLimits(there, "attacker")).isEqualTo("blocked");
    assertThat(there.charge("p", "c1", 1).allowance())
        .isSameAs(there.charge("p", "c2", 1).allowance());
    assertThat(sync(there).list(100))
        .hasSize(100)
        .last()
        .extracting(KeyOverride::label)
        .isEqualTo("caller:attacker");
  }

  @Test
  void whenFullOnlyANewKeyIsRefused() {
    IntStream.range(0, 99_999).forEach(i -> set(here, "c" + i, "20/min", null));
    set(here, "brief", "20/min", Duration.ofSeconds(1));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> set(there, "new", "blocked", null))
        .withMessageContaining("100,000");
    set(there, "c7", "blocked", Duration.ofHours(1));
    there.engine.admin().reset(there.policy("p"), key("c8"), Terms.ofTier(null));
    here.time.advanceMillis(1_000);
    set(there, "new", "blocked", null);
  }

  @Test
  void aLongReasonIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> sync(here).set(here.policy("p"), key("a"), "pro", "", null, "x".repeat(201)))
        .withMessageContaining("200 characters");
  }

  @Test
  void aNodeThatPutsOverridesBackLateUndoesNoRemovalAndNoChange() {
    set(here, "removed", "20/min", null);
    set(here, "changed", "20/min", null);
    sync(there).sync();
    here.time.advanceMillis(1);
    here.store.restartEmpty();

    remove(here, "removed");
    set(here, "changed", "30/min", null);

    assertThat(syncedLimits(there, "removed")).isEqualTo("10/min");
    assertThat(limits(there, "changed")).isEqualTo("30/min");
  }

  @Test
  void everyNodeHearsEachRefreshOfABurstOnce() {
    List<String> ids = IntStream.range(0, 5_000).mapToObj(i -> "c" + i).toList();
    List<String> heardHere = new ArrayList<>();
    List<String> heardThere = new ArrayList<>();
    sync(here).onRefresh(heardHere::add);
    sync(there).onRefresh(heardThere::add);
    sync(there).onMissedRefreshes(() -> heardThere.add("missed"));

    ids.forEach(sync(here)::announceRefresh);
    assertThat(heardHere).isEqualTo(ids);
    sync(here).sync();
    sync(there).sync();

    assertThat(heardHere).isEqualTo(ids).isEqualTo(heardThere);
  }

  @Test
  void aNodeThatFallsBehindLoadsAgainAndSaysThatItMissedRefreshes() {
    AtomicInteger missed = new AtomicInteger();
    sync(there).onMissedRefreshes(missed::incrementAndGet);
    set(there, "old", "20/min", null);
    remove(here, "old");
    set(here, "new", "30/min", null);

    IntStream.range(0, OverrideStore.LOG_LENGTH).forEach(i -> sync(here).announceRefresh("c"));

    assertThat(syncedLimits(there, "old")).isEqualTo("10/min");
    assertThat(syncedLimits(there, "new")).isEqualTo("30/min");
    assertThat(missed).hasValue(1);
  }

  @Test
  void whatAnOldNodeSetsAndRemovesReachesNewOnes() {
    postInFormatOne("a", "20/min", CheckResult.NEVER);
    assertThat(syncedLimits(here, "a")).isEqualTo("20/min");

    postInFormatOne("a", "30/min", CheckResult.NEVER);
    assertThat(syncedLimits(there, "a")).isEqualTo("30/min");

    postInFormatOne("a", "", 0);
    assertThat(limits(new TestNode(here, POLICY), "a")).isEqualTo("10/min");
    assertThat(syncedLimits(here, "a")).isEqualTo("10/min");
  }

  @Test
  void anImportedOverrideIsNotImportedAgainAfterItHasBeenRemovedOrChanged() {
    postInFormatOne("removed", "20/min", CheckResult.NEVER);
    postInFormatOne("changed", "20/min", 5_000_000);
    remove(here, "removed");
    set(here, "changed", "30/min", null);
    assertThat(syncedLimits(there, "changed")).isEqualTo("30/min");

    here.time.advanceMillis(Duration.ofMinutes(11).toMillis());
    postInFormatOne("other", "20/min", CheckResult.NEVER);

    for (TestNode node : List.of(there, new TestNode(here, POLICY))) {
      assertThat(syncedLimits(node, "removed")).isEqualTo("10/min");
      assertThat(limits(node, "changed")).isEqualTo("30/min");
    }
  }

  @Test
  void importedOverridesComeBackAfterARestartAndStay() {
    postInFormatOne("a", "20/min", CheckResult.NEVER);
    sync(here).sync();
    here.time.advanceMillis(1);
    here.store.restartEmpty();
    sync(here).sync();

    postInFormatOne("b", "30/min", CheckResult.NEVER);

    assertThat(syncedLimits(there, "a")).isEqualTo("20/min");
  }

  @Test
  void aResetOnAnOldNodeEndsARememberedRefusal() {
    there.spend("p", "a", 10);
    assertThat(there.spend("p", "a", 1).allowed()).isFalse();

    here.store.erase(here.charge("p", "a", 1).allowance().counters(), key("a")).join();
    post(new Item("reset:1", List.of("p", "ca"), 30_000_000));
    sync(there).sync();

    assertThat(there.spend("p", "a", 1).allowed()).isTrue();
  }

  private void postInFormatOne(String id, String limits, long life) {
    post(
        new Item(
            "override:" + OverrideIds.of("p", "c" + id).digest(),
            List.of("p", "c" + id, "caller:" + id, "", limits),
            life));
  }

  private void post(Item item) {
    here.store.sharedRecords().post(RecordSet.OVERRIDES, item).join();
  }

  private static void set(TestNode node, String id, String limits, Duration ttl) {
    sync(node).set(node.policy("p"), key(id), "", limits, ttl, "");
  }

  private static void remove(TestNode node, String id) {
    sync(node).sync();
    sync(node).remove(sync(node).find(node.policy("p"), key(id).label()));
  }

  private static String syncedLimits(TestNode node, String id) {
    sync(node).sync();
    return limits(node, id);
  }

  private static String limits(TestNode node, String id) {
    return node.charge("p", id, 1).allowance().limits().text();
  }

  private static OverrideSync sync(TestNode node) {
    return node.engine.admin().overrides();
  }

  private static LimitKey key(String id) {
    return new LimitKey(LimitKey.Kind.CALLER, id);
  }
}
