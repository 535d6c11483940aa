package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.function.IntConsumer;

/** Runs one callback before bytes are written to the client, and another when a write fails. */
final class WatchedOutputStream extends ServletOutputStream {

  private interface Write {
    void run() throws IOException;
  }

  private final ServletOutputStream out;
  private final IntConsumer beforeBytes;
  private final Runnable onFailure;

  WatchedOutputStream(ServletOutputStream out, IntConsumer beforeBytes, Runnable onFailure) {
    this.beforeBytes = beforeBytes;
    this.out = out;
    this.onFailure = onFailure;
  }

  @Override
  public void write(int value) throws IOException {
    beforeBytes.accept(1);
    watch(() -> out.write(value));
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    beforeBytes.accept(length);
    watch(() -> out.write(bytes, offset, length));
  }

  /** Servers encode text in the response's charset, which the inherited method does not. */
  @Override
  public void print(String text) throws IOException {
    watch(() -> out.print(text));
  }

  @Override
  public void flush() throws IOException {
    watch(out::flush);
  }

  @Override
  public void close() throws IOException {
    watch(out::close);
  }

  @Override
  public boolean isReady() {
    return out.isReady();
  }

  @Override
  public void setWriteListener(WriteListener listener) {
    out.setWriteListener(listener);
  }

  private void watch(Write write) throws IOException {
    try {
      write.run();
    } catch (IOException e) {
      onFailure.run();
      throw e;
    }
  }
}
