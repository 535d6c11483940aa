package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the programs that tests run, and installs a missing one with the system's package manager.
 */
public final class Programs {

  private static final Map<String, String> INSTALL_COMMANDS = new LinkedHashMap<>();

  static {
    INSTALL_COMMANDS.put(
        "apt-get", "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y");
    INSTALL_COMMANDS.put("dnf", "dnf install -y");
    INSTALL_COMMANDS.put("apk", "apk add");
    INSTALL_COMMANDS.put("zypper", "zypper --non-interactive install");
    INSTALL_COMMANDS.put("pacman", "pacman -S --noconfirm");
    INSTALL_COMMANDS.put("brew", "brew install");
  }

  private Programs() {}

  /** The system property {@code test.redis-server} names another server, such as Valkey. */
  static String redis() {
    String chosen = System.getProperty("test.redis-server");
    return chosen != null
        ? chosen
        : require(
            "redis-server",
            Map.of(
                "dnf",
                "/usr/bin/redis-server",
                "apk",
                "redis",
                "zypper",
                "redis",
                "pacman",
                "redis",
                "brew",
                "redis"));
  }

  static String nginx() {
    return require("nginx", Map.of());
  }

  static String lua54() {
    return require(
        "lua5.4",
        Map.of("dnf", "/usr/bin/lua5.4", "zypper", "lua54", "pacman", "lua54", "brew", "lua@5.4"));
  }

  /** Takes the package's name for each package manager that does not name it after the program. */
  private static synchronized String require(String program, Map<String, String> packages) {
    return find(program).orElseGet(() -> install(program, packages));
  }

  private static String install(String program, Map<String, String> packages) {
    String manager =
        INSTALL_COMMANDS.keySet().stream()
            .filter(candidate -> find(candidate).isPresent())
            .findFirst()
            .orElseThrow(
                () -> new IllegalStateException("The tests need " + program + " on the PATH."));
    String script = INSTALL_COMMANDS.get(manager) + " " + packages.getOrDefault(manager, program);
    List<String> command = new ArrayList<>(List.of("sh", "-c", script));
    if (!manager.equals("brew") && !"root".equals(System.getProperty("user.name"))) {
      command.addAll(0, List.of("sudo", "-n"));
    }
    System.out.println("Found no " + program + ". Installing it: " + script);
    try {
      Process install = new ProcessBuilder(command).redirectErrorStream(true).start();
      install.getOutputStream().close();
      String output = new String(install.getInputStream().readAllBytes(), UTF_8);
      install.onExit().join();
      return find(program)
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      "Could not install "
                          + program
                          + ". Run this yourself: "
                          + script
                          + "\n"
                          + output));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Optional<String> find(String program) {
    return Stream.concat(
            Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1)),
            Stream.of("/usr/sbin"))
        .map(directory -> Path.of(directory, program))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst();
  }
}
