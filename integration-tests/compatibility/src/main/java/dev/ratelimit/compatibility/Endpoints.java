package dev.ratelimit.compatibility;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Endpoints {

  @GetMapping({"/invoices", "/queue", "/about"})
  String read() {
    return "ok";
  }

  @RateLimited(value = "1/day", key = "#email.toLowerCase()")
  @GetMapping("/reset")
  String reset(@RequestParam String email) {
    return "sent";
  }
}
