package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.request.RequestAccount;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.http.HttpHeaders;

/**
 * Closes a request's account when the request really ends, which for an asynchronous one is later.
 */
final class RequestEnd implements AsyncListener {

  private final ServletScope scope;
  private final RequestAccount account;
  private final HttpServletResponse response;
  private volatile boolean asynchronous;
  private volatile boolean writeFailed;
  private final AtomicLong bytesWritten = new AtomicLong();

  RequestEnd(ServletScope scope, HttpServletResponse response) {
    this.scope = scope;
    this.account = scope.exchange().account();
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
        scope.reportSharedUsage();
        ServletOutputStream out = super.getOutputStream();
        return account.holdsPermits()
            ? new WatchedOutputStream(
                out, RequestEnd.this::beforeWrite, RequestEnd.this::onWriteFailure)
            : out;
      }

      @Override
      public PrintWriter getWriter() throws IOException {
        scope.reportSharedUsage();
        PrintWriter writer = super.getWriter();
        return !account.holdsPermits()
            ? writer
            : new PrintWriter(writer) {
              /** A writer reports a failed write only here. */
              @Override
              public boolean checkError() {
                boolean failed = super.checkError();
                if (failed) {
                  onWriteFailure();
                }
                return failed;
              }
            };
      }

      @Override
      public void flushBuffer() throws IOException {
        if (account.holdsPermits()) {
          beforeWrite(0);
        }
        try {
          super.flushBuffer();
        } catch (IOException e) {
          onWriteFailure();
          throw e;
        }
      }
    };
  }

  /**
   * Closes the account now, or when an asynchronous request completes. A request that was not
   * answered has thrown an exception, and counts as a 500.
   */
  void afterDispatch(HttpServletRequest request, boolean answered) {
    if (answered && request.isAsyncStarted()) {
      request.getAsyncContext().addListener(this);
      asynchronous = true;
      if (writeFailed) {
        account.close(RequestAccount.UNANSWERED).join();
      }
    } else {
      account
          .close(
              answered || response.isCommitted()
                  ? response.getStatus()
                  : HttpServletResponse.SC_INTERNAL_SERVER_ERROR)
          .join();
    }
  }

  /**
   * Also runs after a timeout or an error, and then makes the refunds that the status calls for.
   */
  @Override
  public void onComplete(AsyncEvent event) {
    account.close(response.getStatus()).join();
  }

  /** If the client has left, Tomcat may never call {@link #onComplete}. */
  @Override
  public void onError(AsyncEvent event) {
    account.close(RequestAccount.UNANSWERED).join();
  }

  @Override
  public void onStartAsync(AsyncEvent event) {
    event.getAsyncContext().addListener(this);
  }

  @Override
  public void onTimeout(AsyncEvent event) {}

  /**
   * Releases the permits before the last byte, since the client may then send its next request at
   * once.
   */
  private void beforeWrite(int bytes) {
    int status = response.getStatus();
    boolean hasNoBody =
        status == HttpServletResponse.SC_NO_CONTENT
            || status == HttpServletResponse.SC_NOT_MODIFIED;
    if (hasNoBody
        || Long.toString(bytesWritten.addAndGet(bytes))
            .equals(response.getHeader(HttpHeaders.CONTENT_LENGTH))) {
      account.releasePermits().join();
    }
  }

  private void onWriteFailure() {
    writeFailed = true;
    if (asynchronous) {
      var unused = account.close(RequestAccount.UNANSWERED);
    }
  }
}
