/** Measures the limiter beside its peers, in one run on one local Redis. */
@NullMarked
package dev.ratelimit.benchmarks;

import org.jspecify.annotations.NullMarked;
