package dev.ratelimit.client;

import org.springframework.web.reactive.function.client.ExchangeFilterFunction;

/**
 * The bean that applies {@code ratelimit.clients} to a {@code WebClient} that is built by hand. Add
 * it after other filters, so that it sees their headers. A request is charged once, even if the
 * starter has already limited the client.
 */
public interface OutboundRateLimitFilter extends ExchangeFilterFunction {}
