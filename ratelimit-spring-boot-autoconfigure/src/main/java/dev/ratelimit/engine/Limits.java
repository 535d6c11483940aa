package dev.ratelimit.engine;

import dev.ratelimit.store.Limit;
import java.util.List;

/**
 * Limits that are charged together.
 *
 * @param text as they were written, for the operator
 * @param list empty if unlimited or blocked
 */
public record Limits(String text, List<Limit> list, boolean blocked) {}
