package dev.ratelimit.testing;

import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends each script to one of several servers by its first key, and reports no error, as Envoy
 * does.
 */
public final class FirstKeyProxy extends ScriptProxy {

  private final List<RedisServer> servers;
  private final boolean hashTags;

  /** Without hash tags, which is Envoy's default, the whole key chooses the server. */
  public FirstKeyProxy(List<RedisServer> servers, boolean hashTags) {
    this.servers = servers;
    this.hashTags = hashTags;
  }

  @Override
  Upstream connect() throws IOException {
    List<Resp> connections = new ArrayList<>();
    for (RedisServer server : servers) {
      connections.add(Resp.to(server));
    }
    return new Upstream() {
      @Override
      public String run(List<String> command) throws IOException {
        String key = command.get(3);
        int hash = SlotHash.getSlot(hashTags ? key : key.replace('{', '('));
        return connections.get(hash % connections.size()).call(command);
      }

      @Override
      public void close() throws IOException {
        for (Resp connection : connections) {
          connection.close();
        }
      }
    };
  }
}
