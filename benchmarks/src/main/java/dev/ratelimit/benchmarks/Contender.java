package dev.ratelimit.benchmarks;

import java.util.function.IntPredicate;
import org.springframework.util.Assert;

/**
 * A limiter that is set up for one workload.
 *
 * @param tryAcquire charges 1 to the key of that number
 * @param finish checks the run and releases what was set up
 */
record Contender(String name, IntPredicate tryAcquire, Runnable finish) {

  /** Makes a request that must pass. */
  void admit(int key) {
    Assert.state(tryAcquire.test(key), () -> name + " refused a request within its limit");
  }
}
