package dev.ratelimit.store.redis.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterTagsTest {
  @Test
  void theSlotsAreEvenlySpaced() {
    for (int i = 0; i < ClusterTags.COUNT; i++) {
      assertThat(
              SlotHash.getSlot(ClusterTags.TAGS.get(i))
                  - (i + 0.5) * SlotHash.SLOT_COUNT / ClusterTags.COUNT)
          .isBetween(-5.0, 5.0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"%d", "customer-%d", "user%06d@example.com", "10.0.%2$d.%3$d", "%4$s"})
  void idsOfAnyShapeSpreadEvenly(String shape) {
    int[] counts = new int[ClusterTags.COUNT];
    for (int i = 0; i < 48_000; i++) {
      String id =
          shape.formatted(i, i / 256, i % 256, UUID.nameUUIDFromBytes(("" + i).getBytes(UTF_8)));
      counts[ClusterTags.indexOf(id)]++;
    }
    assertThat(Arrays.stream(counts))
        .allSatisfy(count -> assertThat(count).isBetween(1_800, 2_200));
  }

  /** A failure here calls for a migration, not for new expectations. */
  @Test
  void theTagsAreThoseOfFormatOne() {
    assertThat(String.join(" ", ClusterTags.TAGS))
        .isEqualTo("8n bq ps KE wk GP md QJ aq ZG fi VR pN bL 8S iA wV Kx aL sN x8 xC fT Zz");
    assertThat(
            Stream.of("", "acme", "globex", "203.0.113.7", "秘密").map(id -> ClusterTags.indexOf(id)))
        .containsExactly(0, 9, 0, 2, 7);
  }
}
