package dev.ratelimit.compatibility;

import java.util.List;

class TomcatLettuceAotIT extends StackContract {
  TomcatLettuceAotIT() {
    super(
        List.of("-Dspring.aot.enabled=true", "-jar", "target/application.jar"),
        "Starting AOT-processed Application",
        "Tomcat started");
  }
}
