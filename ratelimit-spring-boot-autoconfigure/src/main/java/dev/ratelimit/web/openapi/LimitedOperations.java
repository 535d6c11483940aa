package dev.ratelimit.web.openapi;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.Paths;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.http.server.PathContainer;
import org.springframework.web.method.HandlerMethod;

/** Finds the operations that can be refused: by their annotations, and by their paths. */
public final class LimitedOperations implements GlobalOperationCustomizer, GlobalOpenApiCustomizer {

  private final WebRules rules;
  private final MethodRules.Finder annotations;
  private final LimitResponses responses;
  private final String servletPath;

  /**
   * Creates the customizer.
   *
   * @param servletPath what policies' paths start with and the document's do not
   * @param problemBody whether refusals have the default body
   */
  public LimitedOperations(
      WebRules rules, MethodRules.Finder annotations, String servletPath, boolean problemBody) {
    this.rules = rules;
    this.annotations = annotations;
    this.servletPath = servletPath;
    this.responses = new LimitResponses(problemBody);
  }

  @Override
  public Operation customize(Operation operation, HandlerMethod handler) {
    MethodRules annotated = annotations.find(handler.getMethod(), handler.getBeanType());
    if (annotated != null && annotated.policies().stream().anyMatch(LimitedOperations::canRefuse)) {
      responses.addTo(operation, rules.headers());
    }
    return operation;
  }

  @Override
  public void customise(OpenAPI document) {
    Paths paths = requireNonNullElse(document.getPaths(), new Paths());
    paths.forEach(
        (path, item) ->
            item.readOperationsMap()
                .forEach(
                    (method, operation) -> {
                      if (isLimited(method.name(), servletPath + path, paths)) {
                        responses.addTo(operation, rules.headers());
                      }
                    }));
  }

  private boolean isLimited(String method, String template, Paths documented) {
    for (PathPolicy policy : rules.pathPolicies()) {
      for (Route route : policy.paths()) {
        String path = new PathTemplate(template).matchedBy(route, method);
        // A policy for /users/me is not about /users/{id} if that path has its own operation.
        if (path != null
            && (path.equals(template)
                || !documented.containsKey(path.substring(servletPath.length())))
            && policy.phase() != PathPolicy.Phase.LOGIN
            && canRefuse(policy.policy())
            && !rules.leavesOut(policy, method, PathContainer.parsePath(path))) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean canRefuse(Policy policy) {
    return !policy.isShadow()
        && policy.allowances().stream().anyMatch(each -> !each.limits().list().isEmpty());
  }
}
