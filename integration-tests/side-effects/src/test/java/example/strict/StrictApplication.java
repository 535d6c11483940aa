package example.strict;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.redis.repository.configuration.EnableRedisRepositories;
import org.springframework.stereotype.Component;

/** Enables Redis repositories, so strict mode stays on and skips its JDBC repository. */
@SpringBootApplication
@EnableRedisRepositories
public class StrictApplication {

  @Component
  record Billing(Invoices invoices) {}

  public static void main(String[] arguments) {
    SpringApplication.run(StrictApplication.class, arguments);
  }
}
