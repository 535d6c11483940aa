package dev.ratelimit.engine.outbound;

import dev.ratelimit.store.LimitKey;

/** The calls that share counts and pauses. It stays equal across a change of settings. */
record ClientKey(String client, LimitKey limitKey) {}
