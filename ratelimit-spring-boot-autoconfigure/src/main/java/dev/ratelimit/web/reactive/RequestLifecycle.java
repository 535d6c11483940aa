package dev.ratelimit.web.reactive;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.reactive.form.Form;
import dev.ratelimit.web.reactive.form.Forms;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/**
 * Opens and ends each request's {@link ReactiveRequest}. A filter could not do this: Spring drops
 * the forwarding headers before the first filter, and turns errors into statuses after the last.
 */
public record RequestLifecycle(
    WebRules rules, Handlers handlers, List<Origin.Reader> origins, Forms forms)
    implements HttpHandlerDecoratorFactory {

  @Override
  public HttpHandler apply(HttpHandler application) {
    return (sent, response) ->
        forms.receive(
            sent,
            response.bufferFactory(),
            (request, form) -> serve(application, request, form, response));
  }

  private Mono<Void> serve(
      HttpHandler application, ServerHttpRequest request, Form form, ServerHttpResponse response) {
    return Mono.using(
        () -> open(request, form, response),
        current ->
            application
                .handle(request, response)
                .contextWrite(context -> context.put(RequestScope.KEY, current)),
        current -> {
          current.view().detach();
          Mono<Void> socketClosed = current.view().origin().upgrade().untilClosed();
          if (socketClosed != null) {
            current.holdUntil(socketClosed);
          }
          var unused =
              current
                  .account()
                  .close(
                      response.isCommitted()
                          ? statusOf(response).value()
                          : RequestAccount.UNANSWERED);
        });
  }

  private ReactiveRequest open(ServerHttpRequest request, Form form, ServerHttpResponse response) {
    ResponseHeaders headers = new ResponseHeaders(request, response, rules.headers().names());
    ReactiveRequest current =
        new ReactiveRequest(
            rules,
            new ReactiveRequestView(
                request,
                form,
                Origin.of(request, rules.addressHeader(), origins),
                headers,
                handlers));
    response.beforeCommit(
        () -> {
          headers.commit();
          // Start the refund before the client sees the error, so that it precedes a retry.
          if (statusOf(response).isError()) {
            current.account().refundFor(statusOf(response).value());
          }
          return Mono.empty();
        });
    return current;
  }

  private static HttpStatusCode statusOf(ServerHttpResponse response) {
    return requireNonNullElse(response.getStatusCode(), HttpStatus.OK);
  }
}
