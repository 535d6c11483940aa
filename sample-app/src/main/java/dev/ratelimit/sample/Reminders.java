package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.stereotype.Service;

@Service
class Reminders {

  private static final Log log = LogFactory.getLog(Reminders.class);

  @RateLimited(value = "2/s", key = "'mail'", maxWait = "30s")
  void send(int invoice) {
    log.info("Sent a reminder for invoice " + invoice + ".");
  }
}
