package dev.ratelimit.test;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class InvoiceController {

  @GetMapping("/api/invoices")
  String invoices() {
    return "ok";
  }

  @RateLimited("1/hour")
  @GetMapping("/report")
  String report() {
    return "ok";
  }
}
