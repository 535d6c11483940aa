/** Shows limits in springdoc's OpenAPI document. */
@NullMarked
package dev.ratelimit.web.openapi;

import org.jspecify.annotations.NullMarked;
