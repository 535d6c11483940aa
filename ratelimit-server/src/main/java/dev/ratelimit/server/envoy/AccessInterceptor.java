package dev.ratelimit.server.envoy;

import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.server.access.AccessRule;
import dev.ratelimit.web.address.Arrival;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.net.SocketAddress;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Rejects unauthorised calls, and puts the peer's address in the context of the others. */
record AccessInterceptor(AccessRule access, RareWarning warning) implements ServerInterceptor {

  static final Context.Key<String> PEER = Context.key("peer");

  private static final Log log = LogFactory.getLog(AccessInterceptor.class);

  private static final Metadata.Key<String> TOKEN =
      Metadata.Key.of(AccessRule.TOKEN_HEADER, Metadata.ASCII_STRING_MARSHALLER);

  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata metadata, ServerCallHandler<Q, A> next) {
    SocketAddress peer = call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR);
    AccessRule.Denial denial = access.check(peer, metadata.get(TOKEN));
    if (denial == null) {
      return Contexts.interceptCall(
          Context.current().withValue(PEER, Arrival.addressOf(peer)), call, metadata, next);
    }
    if (warning.claim()) {
      log.warn(
          "A gRPC call from %s was denied. If the sender is Envoy, it may let requests through without rate limiting. %s"
              .formatted(Arrival.addressOf(peer), denial.message()));
    }
    Status status =
        denial == AccessRule.Denial.WRONG_TOKEN ? Status.UNAUTHENTICATED : Status.PERMISSION_DENIED;
    call.close(status.withDescription(denial.message()), new Metadata());
    return new ServerCall.Listener<>() {};
  }
}
