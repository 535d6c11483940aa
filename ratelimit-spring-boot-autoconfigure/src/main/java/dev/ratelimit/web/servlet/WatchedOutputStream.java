package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;

/** Runs a callback when a write to the client fails. */
final class WatchedOutputStream extends ServletOutputStream {

  private interface Write {
    void run() throws IOException;
  }

  private final ServletOutputStream out;
  private final Runnable onFailure;

  WatchedOutputStream(ServletOutputStream out, Runnable onFailure) {
    this.out = out;
    this.onFailure = onFailure;
  }

  @Override
  public void write(int value) throws IOException {
    watch(() -> out.write(value));
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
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
