package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.Tab;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;

/** Closes a request's tab when the request really ends, which for an asynchronous one is later. */
final class RequestEnd implements AsyncListener {

  private final Tab tab;
  private final HttpServletResponse response;
  private volatile boolean asynchronous;
  private volatile boolean writeFailed;

  RequestEnd(Tab tab, HttpServletResponse response) {
    this.tab = tab;
    this.response = response;
  }

  /**
   * Returns the response for the application. A write to it that fails ends an asynchronous
   * request: the client has left, and Jetty says so only at the request's timeout, if it has one.
   */
  HttpServletResponse watchingWrites() {
    return new HttpServletResponseWrapper(response) {
      @Override
      public ServletOutputStream getOutputStream() throws IOException {
        ServletOutputStream out = super.getOutputStream();
        return tab.holdsPermits()
            ? new WatchedOutputStream(out, RequestEnd.this::onWriteFailure)
            : out;
      }

      @Override
      public void flushBuffer() throws IOException {
        try {
          super.flushBuffer();
        } catch (IOException e) {
          onWriteFailure();
          throw e;
        }
      }
    };
  }

  /** A request that is not answered ends in an exception, to which the server will say 500. */
  void afterDispatch(HttpServletRequest request, boolean answered) {
    if (answered && request.isAsyncStarted()) {
      request.getAsyncContext().addListener(this);
      asynchronous = true;
      if (writeFailed) {
        tab.close(Tab.UNANSWERED);
      }
    } else {
      tab.close(
          answered || response.isCommitted()
              ? response.getStatus()
              : HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
    }
  }

  /** It also follows a timeout. After an error, it makes the refunds that the status calls for. */
  @Override
  public void onComplete(AsyncEvent event) {
    tab.close(response.getStatus());
  }

  /** If the client has left, Tomcat may never call {@link #onComplete}. */
  @Override
  public void onError(AsyncEvent event) {
    tab.close(Tab.UNANSWERED);
  }

  @Override
  public void onStartAsync(AsyncEvent event) {
    event.getAsyncContext().addListener(this);
  }

  @Override
  public void onTimeout(AsyncEvent event) {}

  private void onWriteFailure() {
    writeFailed = true;
    if (asynchronous) {
      tab.closeWithoutWaiting(Tab.UNANSWERED);
    }
  }
}
