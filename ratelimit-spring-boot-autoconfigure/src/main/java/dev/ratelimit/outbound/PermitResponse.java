package dev.ratelimit.outbound;

import dev.ratelimit.engine.outbound.OutboundCall;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A response that holds its call's permit until it or its body is closed, or read to the end. */
record PermitResponse(ClientHttpResponse response, OutboundCall call)
    implements ClientHttpResponse {

  @Override
  public HttpStatusCode getStatusCode() throws IOException {
    return response.getStatusCode();
  }

  @Override
  public String getStatusText() throws IOException {
    return response.getStatusText();
  }

  @Override
  public HttpHeaders getHeaders() {
    return response.getHeaders();
  }

  @Override
  public InputStream getBody() throws IOException {
    return new FilterInputStream(response.getBody()) {
      @Override
      public int read() throws IOException {
        call.readingBody();
        return releaseAtEnd(in.read());
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        call.readingBody();
        return releaseAtEnd(in.read(bytes, offset, length));
      }

      @Override
      public void close() throws IOException {
        try {
          in.close();
        } finally {
          var unused = call.release();
        }
      }
    };
  }

  @Override
  public void close() {
    try {
      response.close();
    } finally {
      var unused = call.release();
    }
  }

  private int releaseAtEnd(int read) {
    if (read < 0) {
      var unused = call.release();
    }
    return read;
  }
}
