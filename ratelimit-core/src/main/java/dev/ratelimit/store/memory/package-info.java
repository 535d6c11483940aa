/** The store in this JVM's heap, for a single node and for outages. */
@NullMarked
package dev.ratelimit.store.memory;

import org.jspecify.annotations.NullMarked;
