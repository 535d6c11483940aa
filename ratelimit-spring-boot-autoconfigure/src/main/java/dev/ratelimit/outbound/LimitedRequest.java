package dev.ratelimit.outbound;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.AbstractClientHttpRequest;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.FastByteArrayOutputStream;

/**
 * A request that creates a real request for each attempt, and passes its body on without reading
 * it.
 */
final class LimitedRequest extends AbstractClientHttpRequest implements StreamingHttpOutputMessage {

  private final URI url;
  private final HttpMethod method;
  private final ClientHttpRequestFactory factory;
  private final LimitingInterceptor interceptor;
  private @Nullable Body body;

  /** The body from a converter that writes immediately. Spring's own requests buffer it too. */
  private record Buffered(FastByteArrayOutputStream bytes) implements Body {
    @Override
    public void writeTo(OutputStream output) throws IOException {
      bytes.writeTo(output);
    }

    @Override
    public boolean repeatable() {
      return true;
    }
  }

  LimitedRequest(
      URI url,
      HttpMethod method,
      ClientHttpRequestFactory factory,
      LimitingInterceptor interceptor) {
    this.url = url;
    this.method = method;
    this.factory = factory;
    this.interceptor = interceptor;
  }

  @Override
  public HttpMethod getMethod() {
    return method;
  }

  @Override
  public URI getURI() {
    return url;
  }

  @Override
  public void setBody(Body body) {
    this.body = body;
  }

  @Override
  protected OutputStream getBodyInternal(HttpHeaders headers) {
    Buffered buffered =
        body instanceof Buffered begun ? begun : new Buffered(new FastByteArrayOutputStream());
    body = buffered;
    return buffered.bytes;
  }

  @Override
  protected ClientHttpResponse executeInternal(HttpHeaders headers) throws IOException {
    return interceptor.execute(this, body == null || body.repeatable(), () -> send(headers));
  }

  private ClientHttpResponse send(HttpHeaders headers) throws IOException {
    ClientHttpRequest request = factory.createRequest(url, method);
    headers.forEach((name, values) -> request.getHeaders().addAll(name, values));
    request.getAttributes().putAll(getAttributes());
    if (body != null && request instanceof StreamingHttpOutputMessage streaming) {
      streaming.setBody(body);
    } else if (body != null) {
      body.writeTo(request.getBody());
    }
    return request.execute();
  }
}
