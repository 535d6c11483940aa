package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.List;

/** The least that a limiter on Redis can do: a fixed window in a script with {@code INCR}. */
final class IncrPeer {
  private static final String SCRIPT =
      "local n = redis.call('INCR', KEYS[1]) if n == 1 then redis.call('EXPIRE', KEYS[1], 86400) end return n";

  private IncrPeer() {}

  static Contender contender(RedisServer redis, Workload workload) {
    RedisClient client = RedisClient.create(RedisURI.create(RedisServer.HOST, redis.port()));
    RedisCommands<byte[], byte[]> commands = client.connect(ByteArrayCodec.INSTANCE).sync();
    String digest = commands.scriptLoad(SCRIPT);
    List<byte[]> keys =
        workload.keyNames().stream().map(key -> ("i:" + key).getBytes(UTF_8)).toList();
    return new Contender(
        "a bare `INCR` script",
        key ->
            commands.<Long>evalsha(digest, ScriptOutputType.INTEGER, keys.get(key))
                <= workload.perDay(),
        client::shutdown);
  }
}
