package dev.ratelimit.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the class path that Maven would give an application with only some of our dependencies.
 */
final class ClassPaths {

  static final String STARTER = "ratelimit-spring-boot-starter";

  private static final Pattern LINE =
      Pattern.compile("( +)\\(?[^:]+:([^:]+):jar:(?:([^:]+):)?(\\d[^:]*):(compile|runtime|test).*");

  private static final Map<String, Set<String>> DEPENDENCIES = new HashMap<>();
  private static final Map<String, Set<String>> FILE_NAMES = new HashMap<>();

  static {
    try {
      Map<Integer, String> ancestors = new HashMap<>();
      for (String text : Files.readAllLines(Path.of("target", "dependencies.txt"))) {
        Matcher line = LINE.matcher(text);
        if (line.matches()) {
          int depth = line.group(1).length() / 3;
          String classifier = line.group(3) == null ? "" : "-" + line.group(3);
          String artifact = line.group(2) + classifier;
          ancestors.put(depth, artifact);
          DEPENDENCIES
              .computeIfAbsent(ancestors.get(depth - 1), parent -> new HashSet<>())
              .add(artifact);
          FILE_NAMES
              .computeIfAbsent(artifact, name -> new HashSet<>())
              .add(line.group(2) + "-" + line.group(4) + classifier + ".jar");
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Run this test through Maven, which writes the dependency tree.", e);
    }
  }

  private ClassPaths() {}

  /** Returns the example applications, and these artifacts with all that they depend on. */
  static String of(List<String> artifacts) {
    assertThat(FILE_NAMES.keySet()).containsAll(artifacts);
    Set<String> endings = new HashSet<>(Set.of("side-effects/target/test-classes"));
    Set<String> seen = new HashSet<>();
    Deque<String> toVisit = new ArrayDeque<>(artifacts);
    while (!toVisit.isEmpty()) {
      String artifact = toVisit.pop();
      if (seen.add(artifact)) {
        endings.addAll(FILE_NAMES.get(artifact));
        // Before the phase "package", a module of the reactor has no jar.
        endings.add(artifact + "/target/classes");
        toVisit.addAll(DEPENDENCIES.getOrDefault(artifact, Set.of()));
      }
    }
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> endings.stream().anyMatch(Path.of(entry)::endsWith))
        .collect(Collectors.joining(File.pathSeparator));
  }
}
