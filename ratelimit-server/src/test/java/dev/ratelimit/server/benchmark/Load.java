package dev.ratelimit.server.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.server.system.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The ways to load the server. Each throws unless every request is allowed. */
record Load(int seconds) {

  private static final int CONNECTIONS = 64;
  private static final int GRPC_CONNECTIONS = 4;
  private static final int STREAMS = CONNECTIONS / GRPC_CONNECTIONS;

  /** The most requests a second that single requests reach, and their p99 at half of that. */
  record Latency(double perSecond, double p99Millis) {}

  private interface Work<T> {
    T on(Client client) throws IOException;
  }

  /** Returns requests a second. */
  double wrk(int port, List<byte[]> requests) throws IOException {
    Path file = Path.of("target", "benchmark-requests");
    Files.writeString(
        file,
        requests.stream()
            .map(request -> new String(request, UTF_8) + "\0")
            .collect(Collectors.joining()));
    String output =
        run(
            Program.find("wrk"),
            "-t1",
            "-c" + CONNECTIONS,
            "-d" + seconds,
            "--timeout=30",
            "-s",
            "src/test/resources/any-request.lua",
            "http://127.0.0.1:" + port,
            "--",
            file.toString());
    return number(output, "(?s)\\A(?!.*(?:Non-2xx|Socket errors)).*Requests/sec: +([\\d.]+)");
  }

  /** Returns calls a second, on one key. */
  double h2load(int port) throws IOException {
    Path file = Files.write(Path.of("target", "benchmark-requests"), GrpcClient.body(0));
    String output =
        run(
            Program.find("h2load"),
            "-c" + GRPC_CONNECTIONS,
            "-m" + STREAMS,
            "-D" + seconds,
            "-d",
            file.toString(),
            "-H",
            "content-type: application/grpc",
            "-H",
            "te: trailers",
            "-H",
            "grpc-timeout: " + GrpcClient.TIMEOUT,
            "http://127.0.0.1:" + port + GrpcClient.METHOD);
    return number(output, "(?s)([\\d.]+) req/s.* 0 failed, 0 errored");
  }

  /** Returns calls a second, on all keys. */
  double grpc(int port) {
    return throughput(GRPC_CONNECTIONS, () -> new GrpcClient(port));
  }

  private double throughput(int connections, Callable<Client> connect) {
    int atOnce = CONNECTIONS / connections;
    return onEach(
            connections,
            connect,
            client -> {
              long start = System.nanoTime();
              long calls = 0;
              for (;
                  System.nanoTime() - start < TimeUnit.SECONDS.toNanos(seconds);
                  calls += atOnce) {
                client.ask(atOnce);
              }
              return calls * 1e9 / (System.nanoTime() - start);
            })
        .stream()
        .mapToDouble(Double::doubleValue)
        .sum();
  }

  /**
   * Measures single requests on each connection. It finds their own throughput first, since gRPC
   * calls that share a connection are much cheaper. Each first round warms the JIT compiler up.
   */
  Latency latency(Callable<Client> connect) {
    throughput(CONNECTIONS, connect);
    double perSecond = throughput(CONNECTIONS, connect);
    p99(connect, perSecond / 2);
    return new Latency(perSecond, p99(connect, perSecond / 2));
  }

  /** Returns milliseconds. Each counts from when its request was due, so a stall hides nothing. */
  private double p99(Callable<Client> connect, double perSecond) {
    long gap = (long) (CONNECTIONS * 1e9 / perSecond);
    long[] all =
        onEach(
                CONNECTIONS,
                connect,
                client -> {
                  client.ask(1);
                  long[] latencies =
                      new long[(int) Math.max(1, TimeUnit.SECONDS.toNanos(seconds) / gap)];
                  // The pause lets the other connections open.
                  long due =
                      System.nanoTime()
                          + TimeUnit.MILLISECONDS.toNanos(500)
                          + ThreadLocalRandom.current().nextLong(gap);
                  for (int i = 0; i < latencies.length; i++, due += gap) {
                    while (due - System.nanoTime() > 0) {
                      LockSupport.parkNanos(due - System.nanoTime());
                    }
                    client.ask(1);
                    latencies[i] = System.nanoTime() - due;
                  }
                  return latencies;
                })
            .stream()
            .flatMapToLong(Arrays::stream)
            .sorted()
            .toArray();
    return all[(int) (all.length * 0.99)] / 1e6;
  }

  private static <T> List<T> onEach(int connections, Callable<Client> connect, Work<T> work) {
    List<CompletableFuture<T>> running = new ArrayList<>();
    for (int i = 0; i < connections; i++) {
      running.add(
          CompletableFuture.supplyAsync(
              () -> {
                try (Client client = connect.call()) {
                  return work.on(client);
                } catch (Exception e) {
                  throw new IllegalStateException(e);
                }
              },
              task -> new Thread(task).start()));
    }
    return running.stream().map(CompletableFuture::join).toList();
  }

  private static String run(String... command) {
    Program program = Program.start(Map.of(), List.of(command));
    program.process().onExit().join();
    return program.output();
  }

  private static double number(String output, String pattern) {
    Matcher found = Pattern.compile(pattern).matcher(output);
    if (!found.find()) {
      throw new IllegalStateException("Some requests failed:\n" + output);
    }
    return Double.parseDouble(found.group(1));
  }
}
