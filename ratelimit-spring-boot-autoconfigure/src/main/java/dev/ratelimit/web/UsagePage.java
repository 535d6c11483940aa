package dev.ratelimit.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.admin.UsageReader;
import dev.ratelimit.operations.UsageView;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.web.route.Route;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.json.JsonWriter;

/** Answers {@code ratelimit.usage-path} with the caller's own usage. */
public record UsagePage(Route route, PolicyRegistry policies, UsageReader reader) {

  /** No client can choose these, so no client can ask for another's figures. */
  private static final Set<KeyPart.Kind> VERIFIED =
      EnumSet.of(KeyPart.Kind.CALLER, KeyPart.Kind.USER, KeyPart.Kind.CLAIM);

  public boolean isAskedFor(WebRequest request) {
    return route.matches(request.method(), request.pathVariants().get(0));
  }

  /** Gives the page's JSON. It may ask the application who is calling, which can block. */
  public CompletableFuture<byte[]> read(Exchange exchange) {
    List<UsageReader.PolicyKey> subjects =
        UsageView.policiesToShow(policies)
            .filter(
                policy ->
                    policy.behavior().key().stream()
                        .map(KeyPart::kind)
                        .allMatch(VERIFIED::contains))
            .map(policy -> new UsageReader.PolicyKey(policy, exchange.limitKey(policy)))
            .toList();
    return reader
        .read(exchange.callerName(), exchange.terms(), subjects)
        .thenApply(
            usage -> JsonWriter.standard().writeToString(UsageView.of(usage)).getBytes(UTF_8));
  }
}
