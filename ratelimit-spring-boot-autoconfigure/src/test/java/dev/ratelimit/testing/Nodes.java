package dev.ratelimit.testing;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.ratelimit.runtime.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Applications without a web server that share their counts, and a clock that the test moves. */
public final class Nodes implements AutoCloseable {
  private final List<App> apps = new ArrayList<>();
  private final List<FakeClock> clocks = new ArrayList<>();
  private final RedisServer redis;
  private final String prefix = RedisServer.freshPrefix();
  private final String settings;

  public Nodes(RedisServer redis, int count, String yaml) {
    this.redis = redis;
    this.settings =
        "spring.main.web-application-type: none\nratelimit.redis.clock: application\n"
            + yaml
            + "\n";
    for (int i = 0; i < count; i++) {
      add("");
    }
  }

  /** Starts one more, with further settings. Do so before time moves. */
  public App add(String yaml) {
    App app = App.onRedis(redis.port(), prefix, settings + yaml, App.FrozenTime.class);
    apps.add(app);
    clocks.add(app.bean(FakeClock.class));
    return app;
  }

  public App get(int index) {
    return apps.get(index);
  }

  /** Waits until the first so many know of each other; until then, the older take larger shares. */
  public void awaitNodeCount(int leasing) {
    for (App app : apps.subList(0, leasing)) {
      await().until(app.bean(Engine.class).leases()::nodes, equalTo((long) leasing));
    }
  }

  public void advance(Duration time) {
    clocks.forEach(clock -> clock.advance(time));
  }

  @Override
  public void close() {
    apps.forEach(App::close);
  }
}
