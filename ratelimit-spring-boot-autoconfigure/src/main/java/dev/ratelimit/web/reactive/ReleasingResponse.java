package dev.ratelimit.web.reactive;

import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Releases a request's permits just before the end of its response is sent. Otherwise a client that
 * sends its next request at once could find them still held.
 */
final class ReleasingResponse extends ServerHttpResponseDecorator {

  private final Mono<Void> release;

  ReleasingResponse(ServerHttpResponse response, Mono<Void> release) {
    super(response);
    this.release = release;
  }

  @Override
  public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
    if (body instanceof Mono<? extends DataBuffer> whole) {
      return super.writeWith(
          whole
              .delayUntil(last -> release)
              .doOnDiscard(DataBuffer.class, ReleasingResponse::discard));
    }
    AtomicLong sent = new AtomicLong();
    return super.writeWith(
        Flux.<DataBuffer>from(body)
            .delayUntil(
                next ->
                    sent.addAndGet(next.readableByteCount()) == getHeaders().getContentLength()
                        ? release
                        : Mono.empty())
            .concatWith(release.then(Mono.empty()))
            .doOnDiscard(DataBuffer.class, ReleasingResponse::discard));
  }

  @Override
  public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
    return super.writeAndFlushWith(
        Flux.<Publisher<? extends DataBuffer>>from(body).concatWith(release.then(Mono.empty())));
  }

  /** A method reference would name a superclass that Spring 6 lacks. */
  private static void discard(DataBuffer buffer) {
    DataBufferUtils.release(buffer);
  }
}
