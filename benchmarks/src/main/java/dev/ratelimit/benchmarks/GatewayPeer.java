package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.function.Function;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

/** Spring Cloud Gateway's limiter, called directly, on one shared connection. */
final class GatewayPeer {
  private static final int SECONDS_A_DAY = 86_400;

  static final String NAME = "Spring Cloud Gateway";
  private static final String ROUTE = "route";

  private GatewayPeer() {}

  static Contender contender(RedisServer redis, Workload workload) {
    LettuceConnectionFactory factory = new LettuceConnectionFactory(RedisServer.HOST, redis.port());
    factory.start();
    Function<String, Mono<Boolean>> limiter = limiter(factory, workload);
    List<String> keys = workload.keyNames();
    return new Contender(
        NAME, key -> requireNonNull(limiter.apply(keys.get(key)).block()), factory::destroy);
  }

  /** Returns what charges 1 to a key. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  static Function<String, Mono<Boolean>> limiter(
      LettuceConnectionFactory factory, Workload workload) {
    RedisScript script =
        RedisScript.of(
            new ClassPathResource("META-INF/scripts/request_rate_limiter.lua"), List.class);
    RedisRateLimiter limiter =
        new RedisRateLimiter(
            new ReactiveStringRedisTemplate(factory),
            script,
            new ConfigurationService(
                new DefaultListableBeanFactory(),
                DefaultConversionService::new,
                () -> new NoValidation()));
    limiter.getConfig().put(ROUTE, config(workload));
    return key ->
        limiter
            .isAllowed(ROUTE, key)
            .map(
                response -> {
                  // That is how it reports an error, with the request allowed.
                  Assert.state(
                      !"-1".equals(response.getHeaders().get(RedisRateLimiter.REMAINING_HEADER)),
                      "The gateway did not reach Redis");
                  return response.isAllowed();
                });
  }

  /**
   * Its rates are whole tokens a second, so a daily limit makes each request cost a day's worth.
   */
  static RedisRateLimiter.Config config(Workload workload) {
    return new RedisRateLimiter.Config()
        .setReplenishRate((int) workload.perDay())
        .setBurstCapacity(Math.min(workload.perDay(), 1_000_000_000) * SECONDS_A_DAY)
        .setRequestedTokens(SECONDS_A_DAY);
  }

  private static final class NoValidation implements org.springframework.validation.Validator {
    @Override
    public boolean supports(Class<?> type) {
      return false;
    }

    @Override
    public void validate(Object target, org.springframework.validation.Errors errors) {}
  }
}
