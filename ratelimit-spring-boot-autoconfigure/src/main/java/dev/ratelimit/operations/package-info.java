/** What an operator can see and change, for both the Java API and the Actuator endpoint. */
@NullMarked
package dev.ratelimit.operations;

import org.jspecify.annotations.NullMarked;
