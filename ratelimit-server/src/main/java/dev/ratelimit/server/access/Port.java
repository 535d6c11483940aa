package dev.ratelimit.server.access;

import dev.ratelimit.support.InvalidSettingException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * One of the server's ports.
 *
 * @param prefix of its settings, such as {@code spring.grpc.server}
 * @param address null for all of the host's addresses
 * @param mutualTls whether it demands a certificate from an authority that the operator has named
 */
record Port(String prefix, @Nullable InetAddress address, boolean mutualTls) {

  /** Returns whether a connection alone shows that the caller may use it. */
  boolean isRestricted() {
    return mutualTls || (address != null && address.isLoopbackAddress());
  }

  InvalidSettingException unprotected(String action) {
    return new InvalidSettingException(
        prefix + ".address", address == null ? null : address.getHostAddress(), action);
  }
}
