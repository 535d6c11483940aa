package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;

/**
 * Notes the connection's real peer where Tomcat has replaced it. Tomcat believes the forwarding
 * headers of every private address, and Boot turns that on unasked in Kubernetes.
 */
public final class TomcatPeerValve extends ValveBase {

  public TomcatPeerValve() {
    super(true);
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    if (!request.getPeerAddr().equals(request.getRemoteAddr())) {
      request.setAttribute(ServletRequestView.REPLACED_PEER, request.getPeerAddr());
    }
    getNext().invoke(request, response);
  }
}
