package dev.ratelimit.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** SHA-256 of text. */
public final class Sha256 {

  private static final MessageDigest PROTOTYPE = prototype();

  private Sha256() {}

  public static byte[] of(String text) {
    try {
      // Cloning skips the provider lookup, and unlike a thread-local suits virtual threads.
      return ((MessageDigest) PROTOTYPE.clone()).digest(text.getBytes(UTF_8));
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException(e);
    }
  }

  public static String hex(String text) {
    return HexFormat.of().formatHex(of(text));
  }

  private static MessageDigest prototype() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
