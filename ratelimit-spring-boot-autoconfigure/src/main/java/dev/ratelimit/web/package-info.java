/**
 * Identifies a web request's caller and works out its charges, with no servlet or reactive type.
 */
@NullMarked
package dev.ratelimit.web;

import org.jspecify.annotations.NullMarked;
