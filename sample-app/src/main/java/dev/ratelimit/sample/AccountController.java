package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class AccountController {

  /** Counted per mailbox, so that many addresses together cannot flood one. */
  @PostMapping("/password-reset")
  @RateLimited(value = "3/hour", key = "#email.strip().toLowerCase()")
  ResponseEntity<Map<String, String>> resetPassword(@RequestParam String email) {
    return ResponseEntity.accepted().body(Map.of("requestedFor", email));
  }

  /** Needs no annotation: the policies {@code organisation} and {@code member} cover it. */
  @GetMapping("/team/profile")
  Map<String, Object> profile(@AuthenticationPrincipal Jwt token) {
    return token.getClaims();
  }
}
