/** The adapter for Spring GraphQL. */
@NullMarked
package dev.ratelimit.web.graphql;

import org.jspecify.annotations.NullMarked;
