package example.jdbc;

import example.echo.Echo;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@Import(Echo.class)
public class JdbcApplication {

  @RestController
  record Work(Invoices invoices) {
    @GetMapping("/work")
    String save() {
      return "invoice " + invoices.save(new Invoices.Invoice(null, "acme")).id();
    }
  }

  public static void main(String[] arguments) {
    SpringApplication.run(JdbcApplication.class, arguments);
  }
}
