package dev.ratelimit.operations;

import dev.ratelimit.Caller;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the endpoint needs from the settings in force, beyond the policies. */
public interface SettingsView {

  /** Returns the store's type and key prefix. */
  Map<String, String> store();

  /** Returns a policy's paths and costs. */
  Map<String, Object> placementOf(Policy policy);

  /** Returns the owner of a configured API key, given its id in any spelling, or the key itself. */
  @Nullable Caller apiKeyOwner(String idOrKey);

  /** Returns what an address is counted as, or null if the text is none. */
  @Nullable LimitKey address(String text);

  /** Returns how the client's address is found, and any warning about it. */
  Map<String, String> clientAddress();

  /** Returns what the exempt and blocked lists say of a key. */
  Access accessOf(LimitKey limitKey);

  /** Returns why the latest change of settings was refused, or null if it was not. */
  @Nullable String refusedChange();
}
