package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.ratelimit");

  @Test
  void packagesDependInOneDirection() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("store")
        .definedBy("dev.ratelimit.store")
        .layer("memory")
        .definedBy("dev.ratelimit.store.memory")
        .layer("redis")
        .definedBy("dev.ratelimit.store.redis")
        .layer("engine")
        .definedBy("dev.ratelimit.engine")
        .layer("web")
        .definedBy("dev.ratelimit.web", "dev.ratelimit.web.address")
        .layer("servlet")
        .definedBy("dev.ratelimit.web.servlet..")
        .layer("reactor")
        .definedBy("dev.ratelimit.engine.reactor")
        .layer("webflux")
        .definedBy("dev.ratelimit.web.reactive")
        .layer("openapi")
        .definedBy("dev.ratelimit.web.openapi")
        .layer("aop")
        .definedBy("dev.ratelimit.aop")
        .layer("actuate")
        .definedBy("dev.ratelimit.actuate")
        .layer("wiring")
        .definedBy("dev.ratelimit.autoconfigure")
        .layer("side effects")
        .definedBy("dev.ratelimit.autoconfigure.sideeffects")
        .whereLayer("side effects")
        .mayNotAccessAnyLayer()
        .whereLayer("store")
        .mayNotAccessAnyLayer()
        .whereLayer("memory")
        .mayOnlyAccessLayers("store")
        .whereLayer("redis")
        .mayOnlyAccessLayers("store")
        .whereLayer("engine")
        .mayOnlyAccessLayers("store", "memory")
        .whereLayer("web")
        .mayOnlyAccessLayers("engine", "store", "memory")
        .whereLayer("openapi")
        .mayOnlyAccessLayers("web", "engine")
        .whereLayer("servlet")
        .mayOnlyAccessLayers("web", "engine")
        .whereLayer("reactor")
        .mayOnlyAccessLayers("engine")
        .whereLayer("webflux")
        .mayOnlyAccessLayers("web", "engine", "reactor")
        .whereLayer("aop")
        .mayOnlyAccessLayers("engine", "reactor", "store")
        .whereLayer("actuate")
        .mayOnlyAccessLayers("engine", "store")
        .whereLayer("wiring")
        .mayNotBeAccessedByAnyLayer()
        .check(CLASSES);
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
        .resideOutsideOfPackages("..web.servlet..", "..autoconfigure")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("jakarta.servlet..", "org.springframework.web.servlet..")
        .check(CLASSES);
  }

  @Test
  void onlyTheReactiveAdapterAndTheWiringKnowWebFlux() {
    noClasses()
        .that()
        .resideOutsideOfPackages("..web.reactive", "..autoconfigure")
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
