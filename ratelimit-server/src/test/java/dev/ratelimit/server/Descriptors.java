package dev.ratelimit.server;

import com.google.protobuf.UInt64Value;
import com.google.protobuf.UnknownFieldSet;
import io.envoyproxy.envoy.extensions.common.ratelimit.v3.RateLimitDescriptor;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitRequest;
import java.util.List;

/** Builds calls from Envoy's own generated messages. */
public final class Descriptors {

  private Descriptors() {}

  public static RateLimitRequest call(RateLimitDescriptor... descriptors) {
    return RateLimitRequest.newBuilder()
        .setDomain("edge")
        .addAllDescriptors(List.of(descriptors))
        .build();
  }

  /** Takes keys and values in turn. */
  public static RateLimitDescriptor descriptor(String... entries) {
    RateLimitDescriptor.Builder descriptor = RateLimitDescriptor.newBuilder();
    for (int i = 0; i < entries.length; i += 2) {
      descriptor.addEntriesBuilder().setKey(entries[i]).setValue(entries[i + 1]);
    }
    return descriptor.build();
  }

  public static RateLimitDescriptor named(String policy, String caller) {
    return descriptor("policy", policy, "caller", caller);
  }

  public static RateLimitDescriptor hits(long hits, RateLimitDescriptor descriptor) {
    return descriptor.toBuilder().setHitsAddend(UInt64Value.of(hits)).build();
  }

  /** The published client is older than {@code is_negative_hits}, so this sets it by its number. */
  public static RateLimitDescriptor refund(long hits, RateLimitDescriptor descriptor) {
    return hits(hits, descriptor).toBuilder()
        .setUnknownFields(
            UnknownFieldSet.newBuilder()
                .addField(4, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
                .build())
        .build();
  }
}
