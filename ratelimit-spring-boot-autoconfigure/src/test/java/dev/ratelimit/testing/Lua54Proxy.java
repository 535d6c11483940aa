package dev.ratelimit.testing;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** Runs scripts in a real Lua 5.4, as Dragonfly does, with their commands going to a real Redis. */
public final class Lua54Proxy extends ScriptProxy {

  private final RedisServer redis;

  public Lua54Proxy(RedisServer redis) {
    this.redis = redis;
  }

  @Override
  Upstream connect() throws IOException {
    String host = new ClassPathResource("script-host.lua").getFile().getPath();
    Process process =
        new ProcessBuilder(Programs.lua54(), host)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    Resp lua = new Resp(process.getInputStream(), process.getOutputStream());
    Resp data = Resp.to(redis);
    Map<String, String> scripts = new HashMap<>();
    return new Upstream() {
      @Override
      public String run(List<String> command) throws IOException {
        String script =
            command.get(0).equals("EVAL") ? command.get(1) : scripts.get(command.get(1));
        if (script == null) {
          return "-NOSCRIPT No matching script.\r\n";
        } else if (command.get(0).equals("EVAL")) {
          scripts.put(RedisScript.of(script).getSha1(), script);
        }
        lua.writeCommand(Stream.concat(Stream.of(script), command.stream().skip(2)).toList());
        while (true) {
          List<String> message = lua.readCommand();
          switch (message.get(0)) {
            case "return" -> {
              return Resp.bulk(message.get(1));
            }
            case "error" -> {
              return "-ERR " + message.get(1) + "\r\n";
            }
            default -> lua.write(data.call(message));
          }
        }
      }

      @Override
      public void close() throws IOException {
        process.destroy();
        data.close();
      }
    };
  }
}
