/** A small invoicing API with Free and Pro plans. Its limits are in {@code application.yml}. */
@NullMarked
package dev.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
