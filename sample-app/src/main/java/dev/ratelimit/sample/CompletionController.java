package dev.ratelimit.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/**
 * Streams as a language model does. Its answer is the prompt backwards, and each word is a token.
 */
@RestController
class CompletionController {

  private final RateLimiter rateLimiter;

  CompletionController(RateLimiter rateLimiter) {
    this.rateLimiter = rateLimiter;
  }

  @PostMapping("/api/completions")
  @RateLimited(policy = "tokens", costExpression = "T(Math).max(#maxTokens, 1)")
  StreamingResponseBody complete(
      @RequestParam String prompt,
      @RequestParam(defaultValue = "100") int maxTokens,
      HttpServletResponse response) {
    return body -> {
      int sent = 0;
      try {
        for (String token : answerTo(prompt, maxTokens)) {
          body.write((token + "\n").getBytes(UTF_8));
          response.flushBuffer();
          sent++;
        }
      } finally {
        rateLimiter.settleRequest("tokens", sent);
      }
    };
  }

  private static List<String> answerTo(String prompt, int maxTokens) {
    List<String> words = Arrays.asList(StringUtils.tokenizeToStringArray(prompt, " "));
    Collections.reverse(words);
    return words.stream().limit(Math.max(maxTokens, 1)).toList();
  }
}
