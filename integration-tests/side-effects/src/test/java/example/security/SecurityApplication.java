package example.security;

import example.echo.Echo;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Component;
import org.springframework.stereotype.Repository;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Has a limiter of its own, with the names that come to mind for one. */
@SpringBootApplication
@Import(Echo.class)
public class SecurityApplication {

  @Component("rateLimiter")
  static class RateLimiter {}

  /** No proxy can be made of a final class. */
  @Repository
  static final class Accounts {}

  @RestController
  record Work(RateLimiter rateLimiter, Accounts accounts) {
    @GetMapping("/work")
    String user(HttpServletRequest request) {
      return request.getRemoteUser() + " " + request.getAttribute("filter");
    }
  }

  @Bean
  Filter rateLimitFilter() {
    return (request, response, chain) -> {
      request.setAttribute("filter", "filtered");
      chain.doFilter(request, response);
    };
  }

  @Bean
  SecurityFilterChain security(HttpSecurity http) {
    return http.csrf(csrf -> csrf.ignoringRequestMatchers("/echo/**"))
        .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
        .httpBasic(Customizer.withDefaults())
        .build();
  }

  public static void main(String[] arguments) {
    SpringApplication.run(SecurityApplication.class, arguments);
  }
}
