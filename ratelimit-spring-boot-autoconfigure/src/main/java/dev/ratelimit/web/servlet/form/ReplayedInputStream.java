package dev.ratelimit.web.servlet.form;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A request's body, of which the start has been read into memory. */
final class ReplayedInputStream extends ServletInputStream {

  private ByteArrayInputStream start;
  private final ServletInputStream rest;

  ReplayedInputStream(byte[] start, ServletInputStream rest) {
    this.start = new ByteArrayInputStream(start);
    this.rest = rest;
  }

  @Override
  public int read() throws IOException {
    return start.available() > 0 ? start.read() : rest.read();
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    return (start.available() > 0 ? start : rest).read(target, offset, length);
  }

  @Override
  public int available() throws IOException {
    return start.available() > 0 ? start.available() : rest.available();
  }

  @Override
  public boolean isFinished() {
    return start.available() == 0 && rest.isFinished();
  }

  @Override
  public boolean isReady() {
    return start.available() > 0 || rest.isReady();
  }

  /**
   * The server announces only the bytes that it still holds, so those in memory are announced here.
   */
  @Override
  public void setReadListener(ReadListener listener) {
    takeWhatHasArrived();
    rest.setReadListener(
        new ReadListener() {
          @Override
          public void onDataAvailable() throws IOException {
            listener.onDataAvailable();
          }

          @Override
          public void onAllDataRead() throws IOException {
            if (start.available() > 0) {
              listener.onDataAvailable();
            }
            listener.onAllDataRead();
          }

          @Override
          public void onError(Throwable failure) {
            listener.onError(failure);
          }
        });
  }

  @Override
  public void close() throws IOException {
    rest.close();
  }

  /** Tomcat overwrites the bytes that it has buffered when it changes to non-blocking reads. */
  private void takeWhatHasArrived() {
    try {
      ByteArrayOutputStream arrived = new ByteArrayOutputStream();
      start.transferTo(arrived);
      arrived.write(rest.readNBytes(rest.available()));
      start = new ByteArrayInputStream(arrived.toByteArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
