package dev.ratelimit.sample;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PlaygroundController {

  /** Gives the home page something to call. Each path has a policy with that algorithm. */
  @GetMapping({
    "/playground/token-bucket",
    "/playground/leaky-bucket",
    "/playground/fixed-window",
    "/playground/sliding-window-log",
    "/playground/sliding-window-counter"
  })
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void pass() {}
}
