package dev.ratelimit.web.servlet;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps the attributes that a trial lookup sets away from the real request. */
public final class ScratchAttributes extends HttpServletRequestWrapper {

  private final Map<String, Optional<Object>> changes = new HashMap<>();

  public ScratchAttributes(HttpServletRequest request) {
    super(request);
  }

  @Override
  public @Nullable Object getAttribute(String name) {
    Optional<Object> changed = changes.get(name);
    return changed == null ? super.getAttribute(name) : changed.orElse(null);
  }

  @Override
  public void setAttribute(String name, @Nullable Object value) {
    changes.put(name, Optional.ofNullable(value));
  }

  @Override
  public void removeAttribute(String name) {
    changes.put(name, Optional.empty());
  }
}
