package dev.ratelimit.outbound;

import dev.ratelimit.client.OutboundRateLimitFilter;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.outbound.OutboundCall;
import dev.ratelimit.engine.outbound.OutboundClient;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Limits the calls of {@code WebClient}. A waiting call blocks no thread. */
public final class LimitingFilter implements OutboundRateLimitFilter {

  private final OutboundClients clients;

  public LimitingFilter(OutboundClients clients) {
    this.clients = clients;
  }

  @Override
  public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
    OutboundClient client = clients.find(request.method(), request.url());
    return client == null || request.attribute(OutboundClients.CHARGED).isPresent()
        ? next.exchange(request)
        : Mono.defer(
            () -> new Exchange(clients.call(client, request.headers()), request, next).start());
  }

  /** Continues on Reactor's threads, since the engine's may run no application code. */
  private static <T> Mono<T> resumeAfter(CompletableFuture<T> future) {
    boolean done = future.isDone();
    Mono<T> result = Mono.fromFuture(future, true);
    return done ? result : result.publishOn(Schedulers.parallel());
  }

  /** One subscription. */
  private static final class Exchange {
    private final OutboundCall call;
    private final ClientRequest request;
    private final ExchangeFunction next;
    private final Waiter waiter = new Waiter();
    private final ReplayableBody body;

    Exchange(OutboundCall call, ClientRequest original, ExchangeFunction next) {
      this.call = call;
      this.next = next;
      this.body = new ReplayableBody(original.body());
      this.request =
          ClientRequest.from(original).attribute(OutboundClients.CHARGED, true).body(body).build();
    }

    Mono<ClientResponse> start() {
      return attempt()
          .doOnError(failure -> release())
          .doOnCancel(
              () -> {
                waiter.cancel();
                release();
              });
    }

    private Mono<ClientResponse> attempt() {
      return Mono.defer(() -> resumeAfter(call.admit(waiter)))
          .then(Mono.defer(this::send))
          .flatMap(this::retryOrReturn);
    }

    private Mono<ClientResponse> send() {
      call.sending();
      return next.exchange(request).switchIfEmpty(Mono.fromRunnable(this::release));
    }

    private Mono<ClientResponse> retryOrReturn(ClientResponse response) {
      return resumeAfter(
              call.answered(
                  response.statusCode().value(),
                  OutboundClients.read(response.headers().asHttpHeaders())))
          .flatMap(
              again ->
                  again && body.canReplay()
                      ? discard(response).then(attempt())
                      : Mono.just(holdingPermit(response)));
    }

    private Mono<Void> discard(ClientResponse response) {
      return response.releaseBody().onErrorComplete().then(Mono.fromRunnable(this::release));
    }

    private ClientResponse holdingPermit(ClientResponse response) {
      int status = response.statusCode().value();
      boolean empty =
          OutboundClients.hasNoBody(request.method(), status, response.headers().asHttpHeaders());
      return call.holdPermitForBody(status, empty)
          ? response
              .mutate()
              .body(
                  content ->
                      content
                          .doOnSubscribe(reader -> call.readingBody())
                          .doFinally(signal -> release()))
              .build()
          : response;
    }

    private void release() {
      var unused = call.release();
    }
  }
}
