package example.caching;

import example.echo.Echo;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Caches a record, which Redis's default serializer cannot store. */
@SpringBootApplication
@EnableCaching
@Import(Echo.class)
public class CachingApplication {

  public record Price(int lookups) {}

  @RestController
  public static class Prices {
    private final AtomicInteger lookups = new AtomicInteger();

    @GetMapping("/work")
    @Cacheable("prices")
    public Price price() {
      return new Price(lookups.incrementAndGet());
    }
  }

  public static void main(String[] arguments) {
    SpringApplication.run(CachingApplication.class, arguments);
  }
}
