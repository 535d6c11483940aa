package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Installs {@code redis-server} with the system's package manager, if it is missing. */
final class RedisInstaller {

  private static final List<List<String>> MANAGERS =
      List.of(
          List.of(
              "apt-get",
              "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y redis-server"),
          List.of("dnf", "dnf install -y /usr/bin/redis-server"),
          List.of("apk", "apk add redis"),
          List.of("zypper", "zypper --non-interactive install redis"),
          List.of("pacman", "pacman -S --noconfirm redis"),
          List.of("brew", "brew install redis"));

  private RedisInstaller() {}

  static synchronized void ensureInstalled() throws IOException, InterruptedException {
    if (onPath("redis-server")) {
      return;
    }
    List<String> manager =
        MANAGERS.stream()
            .filter(candidate -> onPath(candidate.get(0)))
            .findFirst()
            .orElseThrow(
                () -> new IllegalStateException("The tests need redis-server on the PATH."));
    List<String> command = new ArrayList<>(List.of("sh", "-c", manager.get(1)));
    if (!manager.get(0).equals("brew") && !"root".equals(System.getProperty("user.name"))) {
      command.addAll(0, List.of("sudo", "-n"));
    }
    System.out.println("Found no redis-server. Installing Redis: " + manager.get(1));
    Process install = new ProcessBuilder(command).redirectErrorStream(true).start();
    install.getOutputStream().close();
    String output = new String(install.getInputStream().readAllBytes(), UTF_8);
    if (install.waitFor() != 0 || !onPath("redis-server")) {
      throw new IllegalStateException(
          "Could not install Redis. Run this yourself: " + manager.get(1) + "\n" + output);
    }
  }

  private static boolean onPath(String program) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
  }
}
