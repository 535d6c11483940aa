package dev.ratelimit.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback proxy that takes only scripts and {@code PING}, as strict Redis proxies do. */
public abstract class ScriptProxy implements AutoCloseable {

  /** Serves one client. */
  interface Upstream extends AutoCloseable {
    /** Takes {@code EVAL} or {@code EVALSHA} with its arguments, and returns the encoded reply. */
    String run(List<String> command) throws IOException;

    @Override
    void close() throws IOException;
  }

  private final ServerSocket listener;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Queue<Socket> clients = new ConcurrentLinkedQueue<>();

  ScriptProxy() {
    try {
      listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.execute(this::accept);
  }

  abstract Upstream connect() throws IOException;

  public int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket client : clients) {
      client.close();
    }
    threads.shutdown();
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        clients.add(client);
        threads.execute(() -> serve(client));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void serve(Socket socket) {
    try (Resp client = Resp.over(socket);
        Upstream upstream = connect()) {
      while (true) {
        List<String> command = client.readCommand();
        client.write(
            switch (command.get(0)) {
              case "EVAL", "EVALSHA" -> upstream.run(command);
              case "PING" -> "+PONG\r\n";
              default -> "-unsupported command '" + command.get(0) + "'\r\n";
            });
      }
    } catch (IOException closed) {
      // One side has left, and the other follows.
    }
  }
}
