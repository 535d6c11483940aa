package dev.ratelimit.benchmarks;

import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.server.ResponseStatusException;

/** The "before" side of docs/guides/bucket4j.md. It is here because this module has Bucket4j. */
final class Bucket4jGuideExamples {

  private static final BucketConfiguration API_LIMIT =
      BucketConfiguration.builder()
          .addLimit(limit -> limit.capacity(100).refillGreedy(100, Duration.ofMinutes(1)))
          .build();

  private static final BucketConfiguration EXPORT_LIMIT =
      BucketConfiguration.builder()
          .addLimit(limit -> limit.capacity(50).refillGreedy(50, Duration.ofHours(1)))
          .build();

  private final ProxyManager<String> buckets;

  Bucket4jGuideExamples(ProxyManager<String> buckets) {
    this.buckets = buckets;
  }

  class ApiFilter extends OncePerRequestFilter {

    @Override
    protected void doFilterInternal(
        HttpServletRequest request, HttpServletResponse response, FilterChain chain)
        throws ServletException, IOException {
      String key = Objects.requireNonNullElse(request.getRemoteUser(), request.getRemoteAddr());
      Bucket bucket = buckets.getProxy(key, () -> API_LIMIT);
      ConsumptionProbe probe = bucket.tryConsumeAndReturnRemaining(1);
      if (probe.isConsumed()) {
        response.setHeader("X-RateLimit-Remaining", Long.toString(probe.getRemainingTokens()));
        chain.doFilter(request, response);
      } else {
        response.sendError(429);
      }
    }
  }

  String export(String customer, int pages, Supplier<String> render) {
    Bucket bucket = buckets.getProxy("exports:" + customer, () -> EXPORT_LIMIT);
    if (!bucket.tryConsume(pages)) {
      throw new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS);
    }
    try {
      return render.get();
    } catch (RuntimeException e) {
      bucket.addTokens(pages);
      throw e;
    }
  }
}
