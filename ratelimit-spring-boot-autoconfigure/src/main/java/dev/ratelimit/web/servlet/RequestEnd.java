package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.Tab;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** Closes a request's tab when the request really ends, which for an asynchronous one is later. */
record RequestEnd(Tab tab, HttpServletResponse response) implements AsyncListener {

  /** A request that is not answered ends in an exception, to which the server will say 500. */
  static void closeTab(
      Tab tab, HttpServletRequest request, HttpServletResponse response, boolean answered) {
    if (answered && request.isAsyncStarted()) {
      request.getAsyncContext().addListener(new RequestEnd(tab, response));
    } else {
      tab.close(
          answered || response.isCommitted()
              ? response.getStatus()
              : HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
    }
  }

  /** It also follows a timeout, an error and a client that has left. */
  @Override
  public void onComplete(AsyncEvent event) {
    tab.close(response.getStatus());
  }

  @Override
  public void onStartAsync(AsyncEvent event) {
    event.getAsyncContext().addListener(this);
  }

  @Override
  public void onTimeout(AsyncEvent event) {}

  @Override
  public void onError(AsyncEvent event) {}
}
