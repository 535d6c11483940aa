package dev.ratelimit.sample;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.Contract;
import dev.ratelimit.ContractResolver;
import dev.ratelimit.RateLimitEvent;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;

/** Tells the limiter who the customers are, and what they have agreed. */
@Configuration(proxyBeanMethods = false)
class BillingConfiguration {

  private static final Log log = LogFactory.getLog(BillingConfiguration.class);

  @Bean
  ApiKeyResolver apiKeys(Customers customers) {
    return key -> customers.findByApiKey(key).map(c -> new Caller(c.id(), c.plan()));
  }

  @Bean
  ContractResolver contracts(Customers customers) {
    return caller ->
        customers
            .find(caller.id())
            .map(
                c ->
                    Contract.standard()
                        .withLimits("plan", c.limits())
                        .withBillingAnchor(c.subscribedAt()));
  }

  @EventListener
  void warn(RateLimitEvent.QuotaNearlyUsed event) {
    log.info("%s has used %s%% of %d.".formatted(event.key(), event.threshold(), event.limit()));
  }
}
