package dev.ratelimit.sample;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Stands in for another company's API. The policy {@code provider} makes it refuse a sixth call in
 * any second.
 */
@RestController
class MockProvider {

  @GetMapping("/provider/exchange-rate")
  String exchangeRate() {
    return "1.08";
  }
}
