package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.ratelimit");

  @Test
  void packagesDependInOneDirection() {
    LayeredArchitecture layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
    Map<String, List<String>> mayUse = new LinkedHashMap<>();
    mayUse.put("support", List.of());
    mayUse.put("limit", List.of("support"));
    mayUse.put("store", List.of("limit"));
    mayUse.put("store.memory", List.of("store"));
    mayUse.put("store.redis.keys", List.of("store"));
    mayUse.put("store.redis.connection", List.of("store.redis.keys"));
    mayUse.put("store.redis.client", List.of("store.redis.connection"));
    mayUse.put("store.redis.batch", List.of("store.redis.connection"));
    mayUse.put("store.redis.records", List.of("store.redis.connection"));
    mayUse.put(
        "store.redis", List.of("store.redis.client", "store.redis.batch", "store.redis.records"));
    mayUse.put("store.springdata", List.of("store.redis"));
    mayUse.put("policy", List.of("store"));
    mayUse.put("engine", List.of("policy"));
    mayUse.put("engine.guard", List.of("store"));
    mayUse.put("engine.stage", List.of("engine"));
    mayUse.put("engine.lease", List.of("engine.stage"));
    mayUse.put("engine.outbound", List.of("engine"));
    mayUse.put("engine.request", List.of("engine"));
    mayUse.put("engine.outage", List.of("engine", "store.memory"));
    mayUse.put("admin.events", List.of("engine"));
    mayUse.put("admin", List.of("admin.events", "engine.lease", "engine.guard", "engine.outage"));
    mayUse.put("runtime", List.of("admin", "engine.request", "engine.outbound"));
    mayUse.put("outbound", List.of("runtime"));
    mayUse.put("threads", List.of("runtime"));
    mayUse.put("aop", List.of("threads"));
    mayUse.put("lookup", List.of("threads"));
    mayUse.put("operations", List.of("lookup"));
    mayUse.put("actuate", List.of("operations"));
    mayUse.put("web.address", List.of("policy"));
    mayUse.put("web.route", List.of("policy"));
    mayUse.put("web.response", List.of("lookup"));
    mayUse.put("web", List.of("operations", "web.address", "web.route", "web.response"));
    mayUse.put("web.graphql", List.of("web"));
    mayUse.put("web.login", List.of("web"));
    mayUse.put("web.openapi", List.of("web"));
    mayUse.put("web.servlet.container", List.of("web"));
    mayUse.put("web.servlet.form", List.of("web"));
    mayUse.put("web.servlet", List.of("web.servlet.container", "web.servlet.form"));
    mayUse.put("web.servlet.mvc", List.of("web.servlet"));
    mayUse.put("web.servlet.security", List.of("web.servlet", "web.login"));
    mayUse.put("web.servlet.websocket", List.of("web.servlet"));
    mayUse.put("web.reactive.form", List.of("web"));
    mayUse.put("web.reactive", List.of("web.reactive.form"));
    mayUse.put("web.reactive.controller", List.of("web.reactive"));
    mayUse.put("web.reactive.security", List.of("web.reactive", "web.login"));
    mayUse.put("web.reactive.websocket", List.of("web.reactive"));
    mayUse.put("autoconfigure.settings", List.of("web", "outbound", "store.redis"));
    mayUse.put("autoconfigure.sideeffects", List.of());
    mayUse.put(
        "autoconfigure.web",
        List.of(
            "autoconfigure.settings",
            "aop",
            "web.graphql",
            "web.openapi",
            "web.servlet.mvc",
            "web.servlet.security",
            "web.servlet.websocket",
            "web.reactive.controller",
            "web.reactive.security",
            "web.reactive.websocket"));
    for (String name : mayUse.keySet()) {
      layers = layers.layer(name).definedBy("dev.ratelimit." + name);
    }
    for (String name : mayUse.keySet()) {
      Set<String> below = new HashSet<>();
      addReachable(name, mayUse, below);
      layers = layers.whereLayer(name).mayOnlyAccessLayers(below.toArray(String[]::new));
    }
    layers
        .layer("wiring")
        .definedBy("dev.ratelimit.autoconfigure")
        .whereLayer("wiring")
        .mayNotBeAccessedByAnyLayer()
        .check(CLASSES);
  }

  /** A package may also use whatever those below it may. */
  private static void addReachable(
      String name, Map<String, List<String>> mayUse, Set<String> found) {
    if (found.add(name)) {
      mayUse.get(name).forEach(lower -> addReachable(lower, mayUse, found));
    }
  }

  @Test
  void theApiNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage("dev.ratelimit")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("dev.ratelimit", "java..", "org.jspecify..")
        .check(CLASSES);
  }

  @Test
  void onlyTheServletAdapterAndTheWiringKnowServlets() {
    noClasses()
        .that()
        .resideOutsideOfPackages("..web.servlet..", "..autoconfigure", "..autoconfigure.web")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("jakarta.servlet..", "org.springframework.web.servlet..")
        .check(CLASSES);
  }

  @Test
  void onlyTheReactiveAdapterAndTheWiringKnowWebFlux() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "..web.reactive..",
            "..autoconfigure",
            "..autoconfigure.web",
            "dev.ratelimit.client",
            "dev.ratelimit.outbound")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.springframework.web.reactive..",
            "org.springframework.http.server.reactive..",
            "reactor.netty..")
        .check(CLASSES);
  }

  @Test
  void nothingUsesJackson() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("com.fasterxml..", "tools.jackson..")
        .check(CLASSES);
  }
}
