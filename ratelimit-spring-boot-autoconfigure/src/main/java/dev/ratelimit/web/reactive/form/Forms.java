package dev.ratelimit.web.reactive.form;

import dev.ratelimit.policy.PolicyRegistry;
import java.io.ByteArrayOutputStream;
import java.util.function.BiFunction;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.codec.FormHttpMessageReader;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Buffers a form before its request is handled, if a rule may need one of its fields. Otherwise a
 * slow client could hold a thread that waits for the body. The application gets the bytes as they
 * were sent.
 */
public final class Forms {

  private final PolicyRegistry policies;
  private final boolean hasResolver;
  private final int maxBytes;

  /** Buffers as much as the application's own reader of forms does. */
  public Forms(PolicyRegistry policies, boolean hasResolver, ServerCodecConfigurer codecs) {
    this.policies = policies;
    this.hasResolver = hasResolver;
    this.maxBytes =
        codecs.getReaders().stream()
            .filter(FormHttpMessageReader.class::isInstance)
            .mapToInt(reader -> ((FormHttpMessageReader) reader).getMaxInMemorySize())
            .map(size -> size < 0 ? Integer.MAX_VALUE : size)
            .findFirst()
            .orElse(0);
  }

  /**
   * Calls {@code next} once the form is buffered or exceeds the limit, or at once if no rule needs
   * it.
   */
  public Mono<Void> receive(
      ServerHttpRequest request,
      DataBufferFactory buffers,
      BiFunction<ServerHttpRequest, Form, Mono<Void>> next) {
    Form form = Form.of(request);
    if (form == Form.NONE) {
      return next.apply(request, form);
    }
    // Paths are not looked at, since an annotation on any bean can name the policy.
    if (!(hasResolver && form == Form.URL_ENCODED) && !policies.countsAParameter()) {
      return next.apply(request, Form.UNREAD);
    }
    ByteArrayOutputStream head = new ByteArrayOutputStream();
    return request
        .getBody()
        .map(Forms::takeBytes)
        .<byte[]>handle(
            (chunk, beyondTheLimit) -> {
              if (head.size() > maxBytes) {
                beyondTheLimit.next(chunk);
                return;
              }
              head.writeBytes(chunk);
              if (head.size() > maxBytes) {
                beyondTheLimit.next(head.toByteArray());
              }
            })
        .switchOnFirst(
            (first, body) ->
                first.isOnComplete()
                    ? next.apply(
                        withBody(
                            request,
                            Mono.fromSupplier(head::toByteArray).flux().map(buffers::wrap)),
                        form)
                    : next.apply(withBody(request, body.map(buffers::wrap)), Form.UNREAD))
        .then();
  }

  private static byte[] takeBytes(DataBuffer buffer) {
    byte[] bytes = new byte[buffer.readableByteCount()];
    DataBufferUtils.release(buffer.read(bytes));
    return bytes;
  }

  private static ServerHttpRequest withBody(ServerHttpRequest request, Flux<DataBuffer> body) {
    return new ServerHttpRequestDecorator(request) {
      @Override
      public Flux<DataBuffer> getBody() {
        return body;
      }
    };
  }
}
