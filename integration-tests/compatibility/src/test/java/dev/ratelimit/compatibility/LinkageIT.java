package dev.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.asm.ClassReader;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;

/** Covers the code that the other tests do not reach: all that it calls exists in this version. */
class LinkageIT {

  private static final String BOOT = SpringBootVersion.getVersion();

  /** Never loaded on Boot 3, which has its own configuration for these. */
  private static final String BOOT_4_ONLY =
      "org/springframework/(boot/(health|tomcat|jetty|restclient|webclient)/|.*HttpServiceGroup).*";

  /** The JDK, the jars themselves, and Spring Cloud, whose version is not Boot's choice. */
  private static final String UNCHECKED = "(\\[|java/|dev/ratelimit/|org/springframework/cloud/).*";

  // The tags of a class file's constants.
  private static final int FIELD = 9;
  private static final int INTERFACE_METHOD = 11;

  private record Reference(String owner, String name, String descriptor) {}

  @Test
  void theBuildHasTheVersionsThatWereAskedFor() {
    assertThat(BOOT).isEqualTo(System.getProperty("boot.version", BOOT));
    assertThat(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .extracting(jar -> new File(jar).getName())
        .filteredOn(jar -> jar.startsWith("spring-boot"))
        .isNotEmpty()
        .allMatch(jar -> jar.endsWith(BOOT + ".jar"));
    assertThat(Test.class.getPackage().getImplementationVersion())
        .startsWith(BOOT.startsWith("3.") ? "5." : "6.");
  }

  @Test
  void everyMethodAndFieldThatTheJarsUseExists() throws IOException {
    Set<Reference> references = new HashSet<>();
    for (Resource file :
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:dev/ratelimit/**/*.class")) {
      if (!file.getURL().toString().contains("-tests.jar")) {
        references.addAll(referencesOf(new ClassReader(file.getContentAsByteArray())));
      }
    }
    assertThat(references)
        .filteredOn(used -> !used.owner.matches(UNCHECKED))
        .filteredOn(used -> !(BOOT.startsWith("3.") && used.owner.matches(BOOT_4_ONLY)))
        .filteredOn(used -> BOOT.startsWith("3.") || !used.owner.startsWith("io/undertow/"))
        .hasSizeGreaterThan(300)
        .filteredOn(used -> !exists(used))
        .isEmpty();
  }

  @Test
  void everyClassImplementsAllThatThisVersionDeclares() throws IOException {
    List<String> missing = new ArrayList<>();
    for (Resource file :
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:dev/ratelimit/web/**/*.class")) {
      String name = new ClassReader(file.getContentAsByteArray()).getClassName().replace('/', '.');
      Class<?> type = ClassUtils.resolveClassName(name, null);
      if (!name.contains("Undertow") && !Modifier.isAbstract(type.getModifiers())) {
        Stream.of(type.getMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .forEach(method -> missing.add(name + "." + method.getName()));
      }
    }

    assertThat(missing).isEmpty();
  }

  private static List<Reference> referencesOf(ClassReader file) {
    List<Reference> references = new ArrayList<>();
    char[] buffer = new char[file.getMaxStringLength()];
    for (int i = 1; i < file.getItemCount(); i++) {
      int at = file.getItem(i);
      if (at > 0 && file.readByte(at - 1) >= FIELD && file.readByte(at - 1) <= INTERFACE_METHOD) {
        int member = file.getItem(file.readUnsignedShort(at + 2));
        references.add(
            new Reference(
                file.readClass(at, buffer),
                file.readUTF8(member, buffer),
                file.readUTF8(member + 2, buffer)));
      }
    }
    return references;
  }

  private static boolean exists(Reference used) {
    String owner = used.owner.replace('/', '.');
    return ClassUtils.isPresent(owner, null)
        // A newer javac names an interface as the owner of Object's methods.
        && Stream.of(ClassUtils.resolveClassName(owner, null), Object.class)
            .flatMap(LinkageIT::members)
            .anyMatch((used.name + used.descriptor)::equals);
  }

  private static Stream<String> members(Class<?> type) {
    return Stream.of(
            Stream.of(type.getDeclaredFields())
                .map(field -> field.getName() + field.getType().descriptorString()),
            Stream.of(type.getDeclaredMethods())
                .map(method -> method.getName() + descriptor(method.getReturnType(), method)),
            Stream.of(type.getDeclaredConstructors())
                .map(constructor -> "<init>" + descriptor(void.class, constructor)),
            Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .flatMap(LinkageIT::members))
        .flatMap(Function.identity());
  }

  private static String descriptor(Class<?> result, java.lang.reflect.Executable member) {
    return MethodType.methodType(result, member.getParameterTypes()).toMethodDescriptorString();
  }
}
