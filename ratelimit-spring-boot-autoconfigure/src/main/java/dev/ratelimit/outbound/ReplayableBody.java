package dev.ratelimit.outbound;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import reactor.core.publisher.Mono;

/**
 * A {@code WebClient} body whose inserter runs once, since its source may be used up or freed. A
 * body that is written as a single buffer is copied, and later attempts send the copy.
 */
final class ReplayableBody implements BodyInserter<Object, ClientHttpRequest> {

  private final BodyInserter<?, ? super ClientHttpRequest> original;
  private volatile boolean started;
  private volatile @Nullable Copy copy;

  ReplayableBody(BodyInserter<?, ? super ClientHttpRequest> original) {
    this.original = original;
  }

  boolean canReplay() {
    return !started || copy != null;
  }

  @Override
  public Mono<Void> insert(ClientHttpRequest output, Context context) {
    Copy first = copy;
    if (first != null) {
      return first.writeTo(output);
    }
    started = true;
    return original.insert(new CopyingRequest(output), context);
  }

  private record Copy(Map<String, List<String>> headers, ByteBuffer bytes) {

    Mono<Void> writeTo(ClientHttpRequest output) {
      headers.forEach((name, values) -> output.getHeaders().put(name, values));
      return bytes.hasRemaining()
          ? output.writeWith(Mono.fromSupplier(() -> output.bufferFactory().wrap(bytes.slice())))
          : output.setComplete();
    }
  }

  private final class CopyingRequest extends ClientHttpRequestDecorator {
    private volatile boolean written;

    CopyingRequest(ClientHttpRequest output) {
      super(output);
    }

    @Override
    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
      written = true;
      Map<String, List<String>> headers = contentHeaders();
      return super.writeWith(
          body instanceof Mono<? extends DataBuffer> single
              ? single.doOnSuccess(buffer -> keep(headers, buffer))
              : body);
    }

    @Override
    public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
      written = true;
      return super.writeAndFlushWith(body);
    }

    @Override
    public Mono<Void> setComplete() {
      if (!written) {
        keep(contentHeaders(), null);
      }
      return super.setComplete();
    }

    private void keep(Map<String, List<String>> headers, @Nullable DataBuffer buffer) {
      ByteBuffer bytes = ByteBuffer.allocate(buffer == null ? 0 : buffer.readableByteCount());
      if (buffer != null) {
        buffer.toByteBuffer(bytes.duplicate());
      }
      copy = new Copy(headers, bytes);
    }

    private Map<String, List<String>> contentHeaders() {
      Map<String, List<String>> headers = new LinkedHashMap<>();
      getHeaders()
          .forEach(
              (name, values) -> {
                if (name.toLowerCase(Locale.ROOT).startsWith("content-")) {
                  headers.put(name, List.copyOf(values));
                }
              });
      return headers;
    }
  }
}
