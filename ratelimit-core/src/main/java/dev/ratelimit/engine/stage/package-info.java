/** The stages of a decision, each with one concern. */
@NullMarked
package dev.ratelimit.engine.stage;

import org.jspecify.annotations.NullMarked;
