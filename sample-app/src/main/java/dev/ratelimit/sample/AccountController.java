package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class AccountController {

  private static final Map<String, String> DEMO_PASSWORDS = Map.of("demo@example.com", "demo");

  /** The policy {@code login} counts wrong passwords by address. */
  @PostMapping("/login")
  ResponseEntity<Map<String, String>> login(
      @RequestParam String email, @RequestParam String password) {
    return password.equals(DEMO_PASSWORDS.get(email))
        ? ResponseEntity.ok(Map.of("signedInAs", email))
        : ResponseEntity.status(HttpStatus.UNAUTHORIZED)
            .body(Map.of("error", "Wrong email or password"));
  }

  /** Counted per mailbox, so that many addresses together cannot flood one. */
  @PostMapping("/password-reset")
  @RateLimited(value = "3/hour", key = "#email.strip().toLowerCase()")
  ResponseEntity<Map<String, String>> resetPassword(@RequestParam String email) {
    return ResponseEntity.accepted().body(Map.of("requestedFor", email));
  }
}
