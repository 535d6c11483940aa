package dev.ratelimit.web;

import dev.ratelimit.ClientRequest;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import io.micrometer.observation.Observation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/**
 * What the rules need to know about a request. The defaults suit one that no controller of this
 * application will handle, such as a copy or a proxy's request.
 */
public interface WebRequest extends ClientRequest {

  /**
   * Returns the path as Spring routes it and, if that differs, as the server normalizes it. A limit
   * on either applies.
   */
  List<PathContainer> pathVariants();

  /** Fails the request if its handler could see another value than {@link #parameter} gives. */
  default void requireUnambiguous(String parameter) {}

  /** Returns the connection's peer and the lines of that header, as they arrived. */
  Arrival arrival(AddressHeader header);

  /** Returns the controller method that will handle the request, or null. It may be costly. */
  default @Nullable Handler handler() {
    return null;
  }

  /** Returns the rules of that method's annotations, or null. It is cheap if there are none. */
  default @Nullable MethodRules handlerRules() {
    return null;
  }

  /** Returns the context of the request's Micrometer observation, or null. */
  default Observation.@Nullable Context observation() {
    return null;
  }

  /** Sets a header of the response. */
  void setResponseHeader(String name, String value);

  /**
   * A controller method.
   *
   * @param id the same on every node
   * @param method null if the handler is of another kind, such as a function
   */
  record Handler(String id, Map<String, String> pathVariables, @Nullable Method method) {}
}
