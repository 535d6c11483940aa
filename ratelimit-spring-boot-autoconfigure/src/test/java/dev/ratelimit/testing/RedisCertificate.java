package dev.ratelimit.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;

/** A self-signed certificate for the loopback address, made with the JDK's keytool. */
public final class RedisCertificate {
  private static final String PASSWORD = "password";
  private static final KeyStore STORE = generate();

  static final Path PEM = write("CERTIFICATE", () -> STORE.getCertificate("redis").getEncoded());
  static final Path KEY =
      write("PRIVATE KEY", () -> STORE.getKey("redis", PASSWORD.toCharArray()).getEncoded());

  private RedisCertificate() {}

  /** Returns the settings by which an application trusts it. */
  public static String trusted() {
    return """
        spring.ssl.bundle.pem.redis.truststore.certificate: "%s"
        spring.data.redis.ssl.bundle: redis
        """
        .formatted(PEM.toUri());
  }

  private static KeyStore generate() {
    try {
      Path file = Files.createTempFile("redis", ".p12");
      Files.delete(file);
      List<String> command =
          new ArrayList<>(
              List.of(Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
      command.addAll(
          List.of(
              "-genkeypair -alias redis -keyalg EC -dname CN=redis -ext san=ip:127.0.0.1"
                  .split(" ")));
      command.addAll(List.of("-storepass", PASSWORD, "-keystore", file.toString()));
      new ProcessBuilder(command).start().onExit().join();
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      Files.delete(file);
      return store;
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Path write(String label, Callable<byte[]> content) {
    try {
      Path file = Files.createTempFile("redis", ".pem");
      file.toFile().deleteOnExit();
      String text = Base64.getMimeEncoder().encodeToString(content.call());
      return Files.writeString(
          file, "-----BEGIN " + label + "-----\n" + text + "\n-----END " + label + "-----\n");
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
