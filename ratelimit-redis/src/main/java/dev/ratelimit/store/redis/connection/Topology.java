package dev.ratelimit.store.redis.connection;

import dev.ratelimit.store.redis.keys.KeyLayout;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The servers of one Redis, and how calls reach them. */
public final class Topology {
  /** Gives the topology in use, which a change of settings may replace. */
  public interface Source {
    Topology current();

    /** The listener gets each later topology. It returns a clean-up, to be run a little later. */
    void onChange(Function<Topology, Runnable> listener);

    void close();
  }

  private final Router router;
  private final @Nullable KeyLayout layout;
  private final LongSupplier lagNanos;

  private Topology(Router router, @Nullable KeyLayout layout, LongSupplier lagNanos) {
    this.router = router;
    this.layout = layout;
    this.lagNanos = lagNanos;
  }

  /** For one address, which may stand for many servers, or for a master and its replicas. */
  public static Topology standalone(Dialer dialer, List<Address> servers) {
    return new Topology(new SeededRouter(new Links(dialer), servers), null, dialer::lagNanos);
  }

  public static Topology cluster(Dialer dialer, List<Address> someNodes) {
    return new Topology(
        new SeededRouter(new Links(dialer), someNodes), KeyLayout.TAGGED, dialer::lagNanos);
  }

  public static Topology sentinel(Dialer dialer, List<Address> sentinels, String masterName) {
    return new Topology(
        new SentinelRouter(new Links(dialer), sentinels, masterName),
        KeyLayout.UNTAGGED,
        dialer::lagNanos);
  }

  /** For a client that connects and routes by itself. */
  public static Topology routedBy(Router router) {
    return new Topology(router, null, () -> 0);
  }

  public Router router() {
    return router;
  }

  /** Returns null if the settings do not tell. */
  public @Nullable KeyLayout layout() {
    return layout;
  }

  public LongSupplier lagNanos() {
    return lagNanos;
  }
}
