package dev.ratelimit.testing;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs numbered tasks on many threads. */
public final class Concurrently {

  private Concurrently() {}

  public static <T> List<T> run(int tasks, int threads, IntFunction<T> task) {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    CompletableFuture<Void> start = new CompletableFuture<>();
    try {
      List<CompletableFuture<T>> results =
          IntStream.range(0, tasks)
              .mapToObj(
                  i ->
                      CompletableFuture.supplyAsync(
                          () -> {
                            start.join();
                            return task.apply(i);
                          },
                          pool))
              .toList();
      start.complete(null);
      return results.stream().map(CompletableFuture::join).toList();
    } finally {
      pool.shutdownNow();
    }
  }
}
