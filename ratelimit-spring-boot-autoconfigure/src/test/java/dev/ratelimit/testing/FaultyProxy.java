package dev.ratelimit.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** A loopback proxy in front of a test's Redis, which can lose traffic. */
public final class FaultyProxy implements AutoCloseable {

  /** What happens to traffic. */
  public enum Mode {
    FORWARD,
    SWALLOW,
    /** Redis runs the next command, and the connection drops in place of its reply. */
    CUT_NEXT_REPLY
  }

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
  private final AtomicReference<Mode> mode = new AtomicReference<>(Mode.FORWARD);

  public FaultyProxy(RedisServer redis) throws IOException {
    threads.execute(() -> accept(redis.port()));
  }

  public int port() {
    return listener.getLocalPort();
  }

  public void set(Mode newMode) {
    mode.set(newMode);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.shutdownNow();
  }

  private void accept(int redisPort) {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(InetAddress.getLoopbackAddress(), redisPort);
        sockets.addAll(List.of(client, server));
        threads.execute(() -> copy(client, server, false));
        threads.execute(() -> copy(server, client, true));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void copy(Socket from, Socket to, boolean replies) {
    byte[] buffer = new byte[65_536];
    try (from;
        to) {
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        if (replies && mode.compareAndSet(Mode.CUT_NEXT_REPLY, Mode.FORWARD)) {
          return;
        }
        if (mode.get() != Mode.SWALLOW) {
          to.getOutputStream().write(buffer, 0, length);
        }
      }
    } catch (IOException closed) {
      // One side has left, and the other follows.
    }
  }
}
