package dev.ratelimit.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Iterator;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** The code of docs/guides/llm-tokens.md. */
@RestController
class CompletionController {

  public record Prompt(String text, int maxTokens) {
    public long estimate() {
      return text.length() / 4L + Math.max(maxTokens, 1);
    }
  }

  record Output(String text, long totalTokens) {}

  interface Model {
    Output complete(Prompt prompt);

    Stream<Output> stream(Prompt prompt);
  }

  private final Model model;
  private final RateLimiter rateLimiter;

  CompletionController(Model model, RateLimiter rateLimiter) {
    this.model = model;
    this.rateLimiter = rateLimiter;
  }

  @PostMapping("/completions/stream")
  @RateLimited(policy = "tokens", costExpression = "#prompt.estimate()")
  StreamingResponseBody stream(@RequestBody Prompt prompt, HttpServletResponse response) {
    return body -> {
      long used = 0;
      try (Stream<Output> chunks = model.stream(prompt)) {
        for (Iterator<Output> each = chunks.iterator(); each.hasNext(); ) {
          Output chunk = each.next();
          used = chunk.totalTokens();
          body.write(chunk.text().getBytes(UTF_8));
          response.flushBuffer();
        }
      } finally {
        rateLimiter.settleRequest("tokens", used);
      }
    };
  }

  @PostMapping("/completions")
  @RateLimited(policy = "tokens", costExpression = "#prompt.estimate()")
  String complete(@RequestBody Prompt prompt) {
    long used = 0;
    try {
      Output output = model.complete(prompt);
      used = output.totalTokens();
      return output.text();
    } finally {
      rateLimiter.settleRequest("tokens", used);
    }
  }
}
