package example.redis;

import example.echo.Echo;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Has repositories of two modules, and so needs Spring Data's strict mode. */
@SpringBootApplication
@Import(Echo.class)
public class RedisApplication {

  @RestController
  record Work(Carts carts, Invoices invoices) {
    @GetMapping("/work")
    String save() {
      carts.save(new Carts.Cart("acme", "tea"));
      return carts.findById("acme").orElseThrow().item()
          + " "
          + invoices.save(new Invoices.Invoice(null, "acme")).id();
    }
  }

  public static void main(String[] arguments) {
    SpringApplication.run(RedisApplication.class, arguments);
  }
}
