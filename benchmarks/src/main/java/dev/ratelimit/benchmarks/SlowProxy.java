package dev.ratelimit.benchmarks;

import dev.ratelimit.support.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A loopback proxy that holds each piece of traffic back for a time, without holding up the next.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class SlowProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final ExecutorService readers = Executors.newCachedThreadPool(Daemons.named("proxy-"));
  private final ScheduledExecutorService writer = Daemons.scheduler("proxy-writer-");
  private final Duration delay;

  SlowProxy(int target, Duration delay) throws IOException {
    this.delay = delay;
    readers.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
            readers.submit(() -> copy(client, server));
            readers.submit(() -> copy(server, client));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    readers.shutdownNow();
    writer.shutdownNow();
  }

  private boolean copy(Socket from, Socket to) throws IOException {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[65_536];
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        byte[] piece = Arrays.copyOf(buffer, length);
        writer.schedule(
            () -> {
              to.getOutputStream().write(piece);
              return true;
            },
            delay.toNanos(),
            TimeUnit.NANOSECONDS);
      }
      return true;
    }
  }
}
