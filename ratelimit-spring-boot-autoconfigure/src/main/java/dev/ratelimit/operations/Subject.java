package dev.ratelimit.operations;

import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;

/**
 * Whom an operator has named.
 *
 * @param name the key's id, in full where that is known
 * @param tierIsKnown false if the terms are only the default tier's
 */
public record Subject(LimitKey limitKey, String name, Terms terms, boolean tierIsKnown) {}
