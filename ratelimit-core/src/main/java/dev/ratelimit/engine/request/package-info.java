/** Adds up the charges of one web request, across its filters and annotated methods. */
@NullMarked
package dev.ratelimit.engine.request;

import org.jspecify.annotations.NullMarked;
