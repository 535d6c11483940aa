package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** One end of a connection in Redis's protocol, version 2. Latin-1 strings stand for bytes. */
record Resp(InputStream in, OutputStream out) implements AutoCloseable {

  Resp {
    in = new BufferedInputStream(in);
  }

  static Resp over(Socket socket) throws IOException {
    socket.setTcpNoDelay(true);
    return new Resp(socket.getInputStream(), socket.getOutputStream());
  }

  static Resp to(RedisServer redis) throws IOException {
    return over(new Socket(InetAddress.getLoopbackAddress(), redis.port()));
  }

  static String bulk(String value) {
    return "$" + value.length() + "\r\n" + value + "\r\n";
  }

  List<String> readCommand() throws IOException {
    List<String> words = new ArrayList<>();
    for (int left = lengthIn(readLine()); left > 0; left--) {
      int length = lengthIn(readLine());
      words.add(new String(in.readNBytes(length + 2), 0, length, ISO_8859_1));
    }
    return words;
  }

  void writeCommand(List<String> words) throws IOException {
    write(
        words.stream()
            .map(Resp::bulk)
            .collect(Collectors.joining("", "*" + words.size() + "\r\n", "")));
  }

  /** Sends a command, and returns the reply as it was encoded. */
  String call(List<String> command) throws IOException {
    writeCommand(command);
    return readReply();
  }

  void write(String encoded) throws IOException {
    out.write(encoded.getBytes(ISO_8859_1));
    out.flush();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private String readReply() throws IOException {
    String line = readLine();
    StringBuilder reply = new StringBuilder(line);
    if (line.startsWith("$") && lengthIn(line) >= 0) {
      reply.append(new String(in.readNBytes(lengthIn(line) + 2), ISO_8859_1));
    }
    for (int i = 0; line.startsWith("*") && i < lengthIn(line); i++) {
      reply.append(readReply());
    }
    return reply.toString();
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = 0; next != '\n'; line.append((char) next)) {
      next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
    }
    return line.toString();
  }

  private static int lengthIn(String line) {
    return Integer.parseInt(line.substring(1).strip());
  }
}
