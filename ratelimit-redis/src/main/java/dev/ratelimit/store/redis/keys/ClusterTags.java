package dev.ratelimit.store.redis.keys;

import java.util.List;

/**
 * Spreads keys over a few slots of a Cluster. A script call can use only one slot, so with all
 * 16,384 no two callers would ever share a call. All of this is part of the stored format.
 */
public final class ClusterTags {
  /** Hash tags whose slots are evenly spaced, so that equal ranges of slots get equal shares. */
  static final List<String> TAGS =
      List.of("8n bq ps KE wk GP md QJ aq ZG fi VR pN bL 8S iA wV Kx aL sN x8 xC fT Zz".split(" "));

  public static final int COUNT = TAGS.size();

  private ClusterTags() {}

  /** Returns the index of an id's tag, by Fibonacci hashing, which spreads serial ids evenly. */
  public static int indexOf(String id) {
    return (int) ((Integer.toUnsignedLong(id.hashCode() * 0x9E3779B9) * COUNT) >>> 32);
  }
}
