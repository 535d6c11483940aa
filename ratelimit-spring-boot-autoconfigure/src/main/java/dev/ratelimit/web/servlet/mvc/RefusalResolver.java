package dev.ratelimit.web.servlet.mvc;

import dev.ratelimit.web.servlet.RefusalWriter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Answers a refusal that a controller throws, ahead of the application's catch-all handlers. */
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {

  private final RefusalWriter refusals;

  public RefusalResolver(RefusalWriter refusals) {
    this.refusals = refusals;
  }

  @Override
  public @Nullable ModelAndView resolveException(
      HttpServletRequest request,
      HttpServletResponse response,
      @Nullable Object handler,
      Exception exception) {
    try {
      return refusals.writeIfRefusal(request, response, exception) ? new ModelAndView() : null;
    } catch (IOException clientHasLeft) {
      return new ModelAndView();
    }
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }
}
