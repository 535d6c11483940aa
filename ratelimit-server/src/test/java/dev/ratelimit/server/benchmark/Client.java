package dev.ratelimit.server.benchmark;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** One connection of the benchmark's own load, which asks about random keys. */
interface Client extends Closeable {

  int KEYS = 10_000;

  /** Sends so many requests at once, and waits for their answers. Throws unless all are allowed. */
  void ask(int count) throws IOException;

  static Socket connect(int port) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(30_000);
    return socket;
  }

  static byte[] any(List<byte[]> requests) {
    return requests.get(ThreadLocalRandom.current().nextInt(requests.size()));
  }
}
