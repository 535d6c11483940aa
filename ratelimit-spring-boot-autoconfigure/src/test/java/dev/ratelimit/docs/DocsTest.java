package dev.ratelimit.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Contexts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Keeps the examples in the README and in docs/ true. CONTRIBUTING.md says how to add one. */
class DocsTest {

  private static final Path PROJECT = Path.of("..");
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([A-Z_]+)}");

  record Example(Path page, long line, String text) {
    @Override
    public String toString() {
      return PROJECT.relativize(page) + ":" + line;
    }
  }

  static Stream<Example> yaml() throws IOException {
    return examples("yaml");
  }

  static Stream<Example> java() throws IOException {
    return examples("java");
  }

  @ParameterizedTest
  @MethodSource("yaml")
  void theSettingsStartAnApplication(Example example) throws IOException {
    // An example may leave out the tiers of the README, and the variables that it names.
    Map<String, Object> given =
        new HashMap<>(Map.of("ratelimit.tiers.free", "100/min", "ratelimit.tiers.pro", "2000/min"));
    VARIABLE
        .matcher(example.text)
        .results()
        .forEach(name -> given.put(name.group(1), "value-of-" + name.group(1)));

    List<PropertySource<?>> documents =
        new YamlPropertySourceLoader()
            .load(example.toString(), new ByteArrayResource(example.text.getBytes(UTF_8)));
    assertThat(documents).isNotEmpty();
    for (PropertySource<?> document : documents) {
      assertThat(((EnumerablePropertySource<?>) document).getPropertyNames())
          .allMatch(
              name -> name.matches("(ratelimit|spring|springdoc|server|management|logging)\\..+"));
      Contexts.with()
          .withInitializer(
              context -> {
                context.getEnvironment().setConversionService(new ApplicationConversionService());
                context.getEnvironment().getPropertySources().addLast(document);
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addLast(new MapPropertySource("given", given));
              })
          .run(context -> assertThat(context).hasNotFailed());
    }
  }

  @ParameterizedTest
  @MethodSource("java")
  void theCodeIsPartOfACompiledSource(Example example) throws IOException {
    List<String> sources;
    try (Stream<Path> modules = Files.list(PROJECT)) {
      sources =
          modules
              .map(module -> module.resolve("src"))
              .filter(Files::isDirectory)
              .flatMap(DocsTest::javaFiles)
              .map(file -> bare(read(file)))
              .toList();
    }
    for (String paragraph : example.text.split("\\R\\s*\\R", -1)) {
      assertThat(sources.stream().anyMatch(source -> source.contains(bare(paragraph))))
          .withFailMessage(
              "No source has this code of %s. Add it to Examples.java:%n%s", example, paragraph)
          .isTrue();
    }
  }

  private static Stream<Example> examples(String language) throws IOException {
    Pattern block = Pattern.compile("(?ms)^ *```" + language + "\\R(.*?)^ *```");
    List<Path> pages = new ArrayList<>(List.of(PROJECT.resolve("README.md")));
    try (Stream<Path> docs = Files.walk(PROJECT.resolve("docs"))) {
      docs.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    return pages.stream()
        .flatMap(
            page -> {
              String text = read(page);
              return block
                  .matcher(text)
                  .results()
                  .map(
                      found ->
                          new Example(
                              page,
                              text.substring(0, found.start(1)).lines().count(),
                              found.group(1)));
            });
  }

  private static Stream<Path> javaFiles(Path folder) {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".java")).toList().stream();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Drops comments, which are not compiled, and white space, which the formatter owns. */
  private static String bare(String code) {
    return code.replaceAll("(?m)(^|\\s)//.*|^\\s*/?\\*.*", "").replaceAll("\\s", "");
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
