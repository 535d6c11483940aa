package dev.ratelimit.web.servlet.container;

import jakarta.servlet.ServletException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.catalina.Container;
import org.apache.catalina.Context;
import org.apache.catalina.Pipeline;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.RemoteIpValve;
import org.apache.catalina.valves.ValveBase;
import org.springframework.beans.DirectFieldAccessor;

/**
 * Notes a request's peer and forwarding header before {@link RemoteIpValve} rewrites both. That
 * valve has its own list of proxies, and Boot turns it on unasked in Kubernetes.
 */
public final class TomcatPeerValve extends ValveBase {
  private final String header;

  private TomcatPeerValve(String header) {
    super(true);
    this.header = header;
  }

  /** Puts one ahead of the first {@link RemoteIpValve} on the way to a context, if there is any. */
  public static void install(Context context) {
    Deque<Container> inward = new ArrayDeque<>();
    for (Container container = context; container != null; container = container.getParent()) {
      inward.addFirst(container);
    }
    for (Container container : inward) {
      for (Valve valve : container.getPipeline().getValves()) {
        if (valve instanceof RemoteIpValve rewriter) {
          new TomcatPeerValve(rewriter.getRemoteIpHeader()).insertFirst(container);
          return;
        }
      }
    }
  }

  /**
   * Puts this valve first by setting the pipeline's protected field. There is no other way: Boot
   * adds its valve before any customizer runs, a pipeline only appends, and a removed valve is
   * destroyed.
   */
  private void insertFirst(Container container) {
    Pipeline pipeline = container.getPipeline();
    setContainer(container);
    setNext(pipeline.getFirst());
    new DirectFieldAccessor(pipeline).setPropertyValue("first", this);
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    // An asynchronous dispatch comes by again, already rewritten.
    if (request.getAttribute(Arrivals.PEER) == null) {
      request.setAttribute(Arrivals.PEER, request.getRemoteAddr());
      request.setAttribute(
          Arrivals.HEADER, new Arrivals.RewrittenHeader(header, Arrivals.lines(request, header)));
    }
    getNext().invoke(request, response);
  }
}
