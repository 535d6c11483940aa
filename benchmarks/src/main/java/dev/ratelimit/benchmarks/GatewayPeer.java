package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.testing.RedisServer;
import java.util.List;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.util.Assert;

/** Spring Cloud Gateway's limiter, called directly, on one shared connection. */
final class GatewayPeer {
  private static final int SECONDS_A_DAY = 86_400;

  private GatewayPeer() {}

  @SuppressWarnings({"unchecked", "rawtypes"})
  static Contender contender(RedisServer redis, Workload workload) {
    LettuceConnectionFactory factory = new LettuceConnectionFactory(RedisServer.HOST, redis.port());
    factory.start();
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
    // Its rates are whole tokens a second, so a daily limit makes each request cost a day's worth.
    limiter
        .getConfig()
        .put(
            "route",
            new RedisRateLimiter.Config()
                .setReplenishRate((int) workload.perDay())
                .setBurstCapacity(Math.min(workload.perDay(), 1_000_000_000) * SECONDS_A_DAY)
                .setRequestedTokens(SECONDS_A_DAY));
    List<String> keys = workload.keyNames();
    return new Contender(
        "Spring Cloud Gateway",
        key -> {
          var response = requireNonNull(limiter.isAllowed("route", keys.get(key)).block());
          // That is how it reports an error, with the request allowed.
          Assert.state(
              !"-1".equals(response.getHeaders().get(RedisRateLimiter.REMAINING_HEADER)),
              "The gateway did not reach Redis");
          return response.isAllowed();
        },
        factory::destroy);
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
