package dev.ratelimit.server.benchmark;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.List;
import org.springframework.util.StringUtils;

/** Sends prepared HTTP/1.1 requests. */
final class HttpOneClient implements Client {

  private static final String LENGTH = "content-length: ";

  private final Socket socket;
  private final InputStream in;
  private final List<byte[]> requests;

  HttpOneClient(int port, List<byte[]> requests) throws IOException {
    this.socket = Client.connect(port);
    this.in = new BufferedInputStream(socket.getInputStream());
    this.requests = requests;
  }

  @Override
  public void ask(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      socket.getOutputStream().write(Client.any(requests));
      String status = line();
      if (!status.startsWith("HTTP/1.1 200")) {
        throw new IOException("The server answered '" + status + "'");
      }
      int length = 0;
      for (String header = line(); !header.isEmpty(); header = line()) {
        length =
            StringUtils.startsWithIgnoreCase(header, LENGTH)
                ? Integer.parseInt(header.substring(LENGTH.length()))
                : length;
      }
      in.skipNBytes(length);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n' && next >= 0; next = in.read()) {
      line.append((char) next);
    }
    return line.toString().strip();
  }
}
