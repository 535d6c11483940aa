/** An application that is built on each supported version of Spring Boot. */
@NullMarked
package dev.ratelimit.compatibility;

import org.jspecify.annotations.NullMarked;
