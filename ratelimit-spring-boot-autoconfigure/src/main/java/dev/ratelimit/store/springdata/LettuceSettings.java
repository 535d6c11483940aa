package dev.ratelimit.store.springdata;

import dev.ratelimit.store.redis.client.LettuceDialer;
import dev.ratelimit.store.redis.connection.Address;
import dev.ratelimit.store.redis.connection.Dialer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Copies the settings of the application's Lettuce factory. Loaded only where Lettuce is in use.
 */
final class LettuceSettings {
  private LettuceSettings() {}

  static Dialer dialer(
      LettuceConnectionFactory factory, RedisConfiguration servers, Duration callTimeout) {
    LettuceClientConfiguration settings = factory.getClientConfiguration();
    RedisCredentialsProviderFactory logins =
        settings
            .getRedisCredentialsProviderFactory()
            .orElseGet(() -> new RedisCredentialsProviderFactory() {});
    // Each is created once, since a provider of rotating tokens may keep a thread and call a
    // service.
    Supplier<Optional<RedisCredentialsProvider>> login =
        SingletonSupplier.of(() -> Optional.ofNullable(logins.createCredentialsProvider(servers)));
    Supplier<Optional<RedisCredentialsProvider>> sentinelLogin =
        SingletonSupplier.of(
            () ->
                Optional.ofNullable(
                    logins.createSentinelCredentialsProvider(
                        (RedisSentinelConfiguration) servers)));
    int database = RedisConfiguration.getDatabaseOrElse(servers, () -> 0);
    return new LettuceDialer(
        settings.getClientOptions().orElseGet(ClientOptions::create),
        settings.getClientResources(),
        address -> uri(address, settings, login.get(), database),
        address -> uri(address, settings, sentinelLogin.get(), 0),
        callTimeout);
  }

  private static RedisURI uri(
      Address address,
      LettuceClientConfiguration settings,
      Optional<RedisCredentialsProvider> login,
      int database) {
    RedisURI uri =
        address.port() == 0
            ? RedisURI.Builder.socket(address.host()).build()
            : RedisURI.Builder.redis(address.host(), address.port())
                .withSsl(settings.isUseSsl())
                .withStartTls(settings.isStartTls())
                .withVerifyPeer(settings.getVerifyMode())
                .build();
    uri.setDatabase(database);
    settings.getClientName().ifPresent(uri::setClientName);
    login.ifPresent(uri::setCredentialsProvider);
    return uri;
  }
}
