package dev.ratelimit.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Caller;
import dev.ratelimit.ClientRequest;
import dev.ratelimit.lookup.ResolvedApiKeys;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Sha256;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/** Finds the owner of the API key that a request carries. */
public final class ApiKeys {

  private static final String BEARER = "Bearer ";

  private final String header;
  private final boolean bearer;
  private final Map<String, Caller> byDigest;
  private final @Nullable ResolvedApiKeys resolved;

  /** Takes the configured keys by their SHA-256 in lower-case hex. */
  public ApiKeys(String header, Map<String, Caller> byDigest, @Nullable ResolvedApiKeys resolved) {
    this.header = header;
    this.bearer = header.equalsIgnoreCase(HttpHeaders.AUTHORIZATION);
    this.byDigest = byDigest;
    this.resolved = resolved;
  }

  @Nullable Caller ownerOf(ClientRequest request, Supplier<LimitKey> address) {
    String key = byDigest.isEmpty() && resolved == null ? null : keyOf(request);
    if (key == null || key.isEmpty()) {
      return null;
    }
    // Digests are compared, so that the time of a lookup reveals nothing about a key.
    String digest = Sha256.hex(key);
    Caller caller = byDigest.get(digest);
    return caller != null || resolved == null ? caller : resolved.find(key, digest, address);
  }

  boolean isCarriedBy(ClientRequest request) {
    return request.header(header) != null;
  }

  private @Nullable String keyOf(ClientRequest request) {
    String sent = request.header(header);
    String value = sent == null ? null : asUtf8(sent);
    if (value == null || !bearer) {
      return value;
    }
    return StringUtils.startsWithIgnoreCase(value, BEARER)
        ? value.substring(BEARER.length()).strip()
        : null;
  }

  /** Servers read a header as Latin-1, while clients send a key in another script as UTF-8. */
  private static String asUtf8(String value) {
    for (int i = 0; i < value.length(); i++) {
      if (value.charAt(i) > 0x7f) {
        String decoded = new String(value.getBytes(StandardCharsets.ISO_8859_1), UTF_8);
        boolean lossless =
            new String(decoded.getBytes(UTF_8), StandardCharsets.ISO_8859_1).equals(value);
        return lossless ? decoded : value;
      }
    }
    return value;
  }
}
