package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimiter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.http.HttpHeaders;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.firewall.DefaultHttpFirewall;
import org.springframework.security.web.firewall.HttpFirewall;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;

/** A real application on a free loopback port, with Spring Security, and an HTTP client for it. */
public final class App implements AutoCloseable {

  private static final ReentrantLock LOGGING_SETUP = new ReentrantLock();

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final ConfigurableApplicationContext context;

  private App(ConfigurableApplicationContext context) {
    this.context = context;
  }

  /** Starts on the memory store, unless the settings say otherwise. */
  public static App start(String yaml, Class<?>... beans) {
    return start(List.of("ratelimit.store=memory"), yaml, beans);
  }

  /** Starts on Redis, with a timeout that a crowded build machine does not reach. */
  public static App onRedis(int port, String prefix, String yaml, Class<?>... beans) {
    return start(
        List.of(
            "spring.data.redis.host=" + RedisServer.HOST,
            "spring.data.redis.port=" + port,
            "spring.application.name=" + prefix,
            "ratelimit.redis.timeout=10s",
            // Tests count Redis's calls.
            "ratelimit.redis.sync-interval=1h"),
        yaml,
        beans);
  }

  public static App onRedis(String yaml, Class<?>... beans) {
    return onRedis(RedisServer.shared().port(), RedisServer.freshPrefix(), yaml, beans);
  }

  private static App start(List<String> defaults, String yaml, Class<?>... beans) {
    StandardEnvironment environment = new StandardEnvironment();
    try {
      new YamlPropertySourceLoader()
          .load("test", new ByteArrayResource(yaml.getBytes(UTF_8)))
          .forEach(environment.getPropertySources()::addFirst);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (Stack.WEBFLUX) {
      EventLoops.watch();
      environment.addActiveProfile("webflux");
    }
    // Boot cannot set up logging on two threads at once. It has done so when the initializers run.
    LOGGING_SETUP.lock();
    try {
      return new App(
          new SpringApplicationBuilder(Base.class, WebFluxBase.class)
              .sources(beans)
              .environment(environment)
              .properties(defaults.toArray(String[]::new))
              .initializers(context -> LOGGING_SETUP.unlock())
              .run());
    } finally {
      if (LOGGING_SETUP.isHeldByCurrentThread()) {
        LOGGING_SETUP.unlock();
      }
    }
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  public ConfigurableApplicationContext context() {
    return context;
  }

  public RateLimiter limiter() {
    return bean(RateLimiter.class);
  }

  public URI uri(String path) {
    return URI.create(
        "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
  }

  /** Sends a request such as {@code POST /login}; without a method, a GET. */
  public Reply send(String request, String... headers) {
    String[] words = (request.startsWith("/") ? "GET " + request : request).split(" ", 3);

    HttpRequest.Builder builder =
        HttpRequest.newBuilder(uri(words[1]))
            .timeout(Duration.ofSeconds(30))
            .method(
                words[0], HttpRequest.BodyPublishers.ofString(words.length > 2 ? words[2] : ""));
    try {
      return new Reply(
          HTTP.send(
              (headers.length > 0 ? builder.headers(headers) : builder).build(),
              HttpResponse.BodyHandlers.ofString()));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Sends a GET on a connection that the test can drop, and reads nothing. */
  public Socket open(String path, String... header) throws IOException {
    Socket client = new Socket(InetAddress.getLoopbackAddress(), uri("/").getPort());
    String line = header.length == 0 ? "" : String.join(": ", header) + "\r\n";
    client
        .getOutputStream()
        .write(("GET " + path + " HTTP/1.1\r\nHost: a\r\n" + line + "\r\n").getBytes(UTF_8));
    return client;
  }

  /** Sends a request several times, and returns the statuses. */
  public List<Integer> statuses(int times, String request, String... headers) {
    return IntStream.range(0, times).mapToObj(i -> send(request, headers).status()).toList();
  }

  public static String[] basic(String user, String password) {
    return new String[] {
      "Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user, password, UTF_8)
    };
  }

  @Override
  public void close() {
    context.close();
    if (Stack.WEBFLUX) {
      EventLoops.assertNeverBlocked();
    }
  }

  /** A response. */
  public record Reply(HttpResponse<String> response) {
    public int status() {
      return response.statusCode();
    }

    public String body() {
      return response.body();
    }

    /** Returns all of a header's values, joined, or null. */
    public String header(String name) {
      List<String> values = response.headers().allValues(name);
      return values.isEmpty() ? null : String.join(", ", values);
    }

    public long limit() {
      return Long.parseLong(header("X-RateLimit-Limit"));
    }

    public long remaining() {
      return Long.parseLong(header("X-RateLimit-Remaining"));
    }
  }

  /** Makes time stand still until a test moves it. */
  @Configuration(proxyBeanMethods = false)
  public static class FrozenTime {
    @Bean
    FakeClock clock() {
      return new FakeClock();
    }
  }

  /** On WebFlux, lets plain controller methods block, as virtual threads do. */
  public static class BlockingControllers implements WebFluxConfigurer {
    @Override
    public void configureBlockingExecution(BlockingExecutionConfigurer configurer) {
      configurer.setExecutor(new SimpleAsyncTaskExecutor("blocking-controller-"));
    }
  }

  /** Answers every path that no test's own controller does. */
  @RestController
  public static class Anything {
    @RequestMapping("/**")
    String answer() {
      return "ok";
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Base {

    /**
     * Any name signs in with the password {@code secret}; names that start with pro- have that
     * tier.
     */
    @Bean
    UserDetailsService users() {
      return name ->
          User.withUsername(name)
              .password("{noop}secret")
              .authorities(name.startsWith("pro-") ? "TIER_PRO" : "ROLE_USER")
              .build();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SecurityFilterChain security(HttpSecurity http, ObjectProvider<JwtDecoder> tokens) {
      if (tokens.getIfAvailable() != null) {
        http.oauth2ResourceServer(server -> server.jwt(Customizer.withDefaults()));
      }
      return http.csrf(csrf -> csrf.disable())
          .cors(cors -> cors.disable())
          .headers(headers -> headers.disable())
          .httpBasic(Customizer.withDefaults())
          .formLogin(Customizer.withDefaults())
          .authorizeHttpRequests(requests -> requests.anyRequest().permitAll())
          .build();
    }

    /** Lets every spelling of a path through, as an application without Security does. */
    @Bean
    HttpFirewall firewall() {
      return new DefaultHttpFirewall();
    }
  }
}
