package dev.ratelimit.sample;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.Usage;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class PlanController {

  private final Customers customers;
  private final RateLimitAdmin admin;

  PlanController(Customers customers, RateLimitAdmin admin) {
    this.customers = customers;
    this.admin = admin;
  }

  /** A real application would take a payment first. */
  @PostMapping("/upgrade")
  Usage upgrade(@RequestHeader("X-API-Key") String key) {
    String id =
        customers
            .findByApiKey(key)
            .orElseThrow(() -> new ResponseStatusException(HttpStatus.UNAUTHORIZED))
            .id();
    customers.setPlan(id, "pro");
    admin.refresh(id);
    return admin.usage(new Caller(id, "pro"));
  }
}
