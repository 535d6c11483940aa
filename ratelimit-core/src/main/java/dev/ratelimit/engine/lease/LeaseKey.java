package dev.ratelimit.engine.lease;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.LimitKey;
import org.jspecify.annotations.Nullable;

/** Names a lease. It is flat, so that a lookup touches little memory. */
record LeaseKey(Allowance allowance, LimitKey.Kind kind, String id) {
  LeaseKey(Charge charge) {
    this(charge.allowance(), charge.limitKey().kind(), charge.limitKey().id());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LeaseKey key
        && allowance == key.allowance
        && kind == key.kind
        && id.equals(key.id);
  }

  @Override
  public int hashCode() {
    return id.hashCode() * 31 + allowance.hashCode();
  }
}
