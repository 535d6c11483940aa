package dev.ratelimit.server.access;

import io.grpc.TlsServerCredentials;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementServerProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerProperties;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServerSslBundle;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;

/** Reads from Boot's settings how each port listens. */
record PortSettings(Binder binder, SslBundles bundles) {

  Port http() {
    ServerProperties server = binder.bindOrCreate("server", ServerProperties.class);
    return new Port("server", server.getAddress(), isMutual(server.getSsl()));
  }

  Port grpc() {
    GrpcServerProperties server =
        binder.bindOrCreate("spring.grpc.server", GrpcServerProperties.class);
    GrpcServerProperties.Ssl ssl = server.getSsl();
    String bundle = ssl.getBundle();
    return new Port(
        "spring.grpc.server",
        server.getAddress(),
        bundle != null
            && !Boolean.FALSE.equals(ssl.getEnabled())
            && ssl.isSecure()
            && ssl.getClientAuth() == TlsServerCredentials.ClientAuth.REQUIRE
            && namesAnAuthority(bundles.getBundle(bundle)));
  }

  /** TLS settings that it inherits do not count, since every proxy has such a certificate. */
  Port management() {
    ManagementServerProperties server =
        binder.bindOrCreate("management.server", ManagementServerProperties.class);
    return new Port("management.server", server.getAddress(), isMutual(server.getSsl()));
  }

  private boolean isMutual(@Nullable Ssl ssl) {
    return ssl != null
        && ssl.isEnabled()
        && ssl.getClientAuth() == Ssl.ClientAuth.NEED
        && namesAnAuthority(WebServerSslBundle.get(ssl, bundles));
  }

  /** Without a trust store, the JDK would accept a certificate from any public authority. */
  private static boolean namesAnAuthority(SslBundle bundle) {
    return bundle.getStores().getTrustStore() != null;
  }
}
