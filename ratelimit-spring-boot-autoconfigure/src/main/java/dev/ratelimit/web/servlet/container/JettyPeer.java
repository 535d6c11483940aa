package dev.ratelimit.web.servlet.container;

import dev.ratelimit.web.address.Arrival;
import java.net.SocketAddress;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;

/**
 * Notes a request's real peer. With forwarding on, Jetty reports the first address in the header
 * instead, which the client writes.
 */
public final class JettyPeer implements HttpConfiguration.Customizer {
  private JettyPeer() {}

  public static void install(Server server) {
    for (Connector connector : server.getConnectors()) {
      for (var protocol : connector.getConnectionFactories()) {
        if (protocol instanceof HttpConfiguration.ConnectionFactory http) {
          http.getHttpConfiguration().addCustomizer(new JettyPeer());
        }
      }
    }
  }

  @Override
  public Request customize(Request request, HttpFields.Mutable responseHeaders) {
    SocketAddress peer =
        request.getConnectionMetaData().getConnection().getEndPoint().getRemoteSocketAddress();
    request.setAttribute(Arrivals.PEER, Arrival.addressOf(peer));
    return request;
  }
}
