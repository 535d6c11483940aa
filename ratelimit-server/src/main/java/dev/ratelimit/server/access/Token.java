package dev.ratelimit.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** A shared secret. The time of a comparison tells nothing about it. */
final class Token {

  private final byte[] secret;

  Token(String secret) {
    this.secret = secret.getBytes(UTF_8);
  }

  boolean matches(@Nullable String sent) {
    return sent != null && MessageDigest.isEqual(sent.getBytes(UTF_8), secret);
  }
}
