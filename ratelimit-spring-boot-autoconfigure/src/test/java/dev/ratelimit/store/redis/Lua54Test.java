package dev.ratelimit.store.redis;

import dev.ratelimit.store.OverrideStoreTest;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.SharedRecordsTest;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreContract;
import dev.ratelimit.store.TimelineTest;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.Lua54Proxy;
import dev.ratelimit.testing.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The tests of the scripts again, on the Lua version of Dragonfly. */
@Tag("slow")
class Lua54Test {

  @AutoClose private static final Lua54Proxy proxy = new Lua54Proxy(RedisServer.shared());

  @Nested
  class Contract extends StoreContract {
    @Override
    protected Store newStore(MicroClock clock) {
      return RedisStores.on(onLua54(), RedisServer.freshPrefix(), clock);
    }
  }

  @Nested
  class Timeline extends TimelineTest {
    @Override
    protected RedisConnectionFactory connectionFactory() {
      return onLua54();
    }
  }

  @Nested
  class DamagedState extends DamagedStateTest {
    @Override
    protected RedisConnectionFactory connectionFactory() {
      return onLua54();
    }
  }

  @Nested
  class Notes extends SharedRecordsTest {
    @Override
    protected RedisConnectionFactory connectionFactory() {
      return onLua54();
    }
  }

  @Nested
  class Overrides extends OverrideStoreTest {
    @Override
    protected RedisConnectionFactory connectionFactory() {
      return onLua54();
    }
  }

  private static RedisConnectionFactory onLua54() {
    return RedisServer.shared().connectionFactory(proxy.port());
  }
}
