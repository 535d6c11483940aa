package dev.ratelimit.autoconfigure.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.autoconfigure.sideeffects.plain.PlainApplication;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.support.PersistenceExceptionTranslator;
import org.springframework.data.domain.Pageable;
import org.springframework.data.redis.annotation.RedisListener;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.stereotype.Repository;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What Spring Data Redis on the class path switches on stays off until the application uses it. */
class UnusedFeaturesTest {

  @Repository
  static final class Invoices {}

  @Test
  void anApplicationWithoutRedisCodeGetsNoListenerContainerAndNoProxyOfItsRepository() {
    try (ConfigurableApplicationContext context = PlainApplication.with(Invoices.class).run()) {
      assertThat(context.getBeanNamesForType(RedisMessageListenerContainer.class)).isEmpty();
      assertThat(context.getBean(Invoices.class).getClass()).isEqualTo(Invoices.class);
    }
  }

  static class Subscriber {
    final List<String> messages = new CopyOnWriteArrayList<>();

    @RedisListener("side-effects")
    void receive(String message) {
      messages.add(message);
    }
  }

  @Test
  void aRedisListenerGetsItsMessagesAndKeepsTheHealthIndicator() {
    try (App app =
        App.onRedis("management.endpoint.health.show-details: always", Subscriber.class)) {
      RedisServer.shared().commands().publish("side-effects", "hello");
      await().until(() -> app.bean(Subscriber.class).messages.contains("hello"));
      assertThat(app.send("/actuator/health/redis").status()).isEqualTo(200);
    }
  }

  @RestController
  static class Pages {
    @GetMapping("/pages")
    String page(Pageable page) {
      return "page " + page.getPageNumber();
    }
  }

  @Test
  void aControllerThatTakesAPageableKeepsSpringDatasWebSupport() {
    try (App app = App.start("", Pages.class)) {
      assertThat(app.send("/pages?page=3").body()).isEqualTo("page 3");
    }
  }

  @Repository
  static class Orders {}

  static class Translator {
    @Bean
    PersistenceExceptionTranslator translate() {
      return failure -> null;
    }
  }

  @Test
  void anApplicationWithATranslatorKeepsExceptionTranslation() {
    try (ConfigurableApplicationContext context =
        PlainApplication.with(Orders.class, Translator.class).run()) {
      assertThat(AopUtils.isAopProxy(context.getBean(Orders.class))).isTrue();
    }
  }
}
