package example.jpa;

import example.echo.Echo;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@Import(Echo.class)
public class JpaApplication {

  @Configuration(proxyBeanMethods = false)
  @EnableJpaRepositories
  static class Repositories {}

  @RestController
  record Work(Invoices invoices) {
    @GetMapping("/work")
    String save() {
      return "invoice " + invoices.save(new Invoice()).id;
    }
  }

  public static void main(String[] arguments) {
    SpringApplication.run(JpaApplication.class, arguments);
  }
}
