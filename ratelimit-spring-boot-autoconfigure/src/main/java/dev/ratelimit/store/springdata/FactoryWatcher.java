package dev.ratelimit.store.springdata;

import dev.ratelimit.store.redis.connection.Topology;
import dev.ratelimit.support.Daemons;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Finds the connection factory behind Spring's proxies, whose own fields are empty. It notices when
 * a scope replaces that factory, as {@code @RefreshScope} does to change the servers or a password.
 */
public final class FactoryWatcher implements Topology.Source {

  private static final Logger log = LoggerFactory.getLogger(FactoryWatcher.class);
  private static final long POLL_SECONDS = 1;

  private final RedisConnectionFactory bean;
  private final Duration timeout;
  private final ScheduledExecutorService poller = Daemons.scheduler("ratelimit-factory-");
  private volatile RedisConnectionFactory current;
  private final AtomicReference<Runnable> cleanUp = new AtomicReference<>(() -> {});

  public FactoryWatcher(RedisConnectionFactory bean, Duration timeout) {
    this.timeout = timeout;
    this.bean = bean;
    this.current = unwrap(bean);
  }

  @Override
  public Topology current() {
    return Factories.topologyOf(current, timeout);
  }

  @Override
  public void onChange(Function<Topology, Runnable> listener) {
    if (bean instanceof Advised) {
      var unused =
          poller.scheduleWithFixedDelay(
              () -> poll(listener), POLL_SECONDS, POLL_SECONDS, TimeUnit.SECONDS);
    }
  }

  @Override
  public void close() {
    poller.shutdownNow();
    cleanUp();
  }

  private void poll(Function<Topology, Runnable> listener) {
    try {
      cleanUp();
      RedisConnectionFactory latest = unwrap(bean);
      if (!latest.equals(current)) {
        current = latest;
        cleanUp.set(listener.apply(current()));
      }
    } catch (RuntimeException e) {
      // The application meets the same failure when it uses the factory.
      log.debug("The limiter stays with the previous Redis connection factory.", e);
    }
  }

  private void cleanUp() {
    cleanUp.getAndSet(() -> {}).run();
  }

  private static RedisConnectionFactory unwrap(RedisConnectionFactory factory) {
    try {
      return factory instanceof Advised proxy
              && proxy.getTargetSource().getTarget() instanceof RedisConnectionFactory target
          ? unwrap(target)
          : factory;
    } catch (Exception e) {
      throw new IllegalStateException("The Redis connection factory could not be created.", e);
    }
  }
}
