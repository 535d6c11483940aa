<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>dev.ratelimit</groupId>
  <artifactId>ratelimit-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>ratelimit</name>
  <description>Exact, fleet-wide rate limits for Spring Boot</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>ratelimit-core</module>
    <module>ratelimit-redis</module>
    <module>ratelimit-spring-boot-autoconfigure</module>
    <module>ratelimit-spring-boot-starter</module>
    <module>ratelimit-spring-boot-starter-test</module>
    <module>ratelimit-server</module>
    <module>sample-app</module>
    <module>integration-tests</module>
  </modules>

  <properties>
    <java.version>17</java.version>
    <!-- Only the sample has a main class. -->
    <spring-boot.run.skip>true</spring-boot.run.skip>
    <!-- Only the five library modules are published. -->
    <maven.deploy.skip>true</maven.deploy.skip>
    <!-- Tests with this tag break real servers or start whole JVMs. The profile "slow" runs them too. -->
    <excludedGroups>slow</excludedGroups>
    <test.forks>2</test.forks>
    <archunit.version>1.5.1</archunit.version>
    <blockhound.version>1.0.18.RELEASE</blockhound.version>
    <flatten.version>1.8.0</flatten.version>
    <ipaddress.version>5.6.2</ipaddress.version>
    <jazzer.version>0.30.0</jazzer.version>
    <ktfmt.version>0.64</ktfmt.version>
    <lincheck.version>3.7</lincheck.version>
    <nullaway.version>0.14.4</nullaway.version>
    <redisson.version>4.8.0</redisson.version>
    <spotless.version>3.11.0</spotless.version>
    <spring-cloud.version>2026.0.0</spring-cloud.version>
    <springdoc.version>3.2.0</springdoc.version>
    <!-- The newest versions of these two that run on Java 17. -->
    <error-prone.version>2.42.0</error-prone.version>
    <google-java-format.version>1.28.0</google-java-format.version>
  </properties>

  <build>
    <!-- For the modules that are published. -->
    <pluginManagement>
      <plugins>
        <!-- Its pom goes out with no parent, no build and no test dependencies. -->
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <version>${flatten.version}</version>
          <executions>
            <execution>
              <phase>prepare-package</phase>
              <goals>
                <goal>flatten</goal>
              </goals>
              <configuration>
                <outputDirectory>${project.build.directory}</outputDirectory>
                <pomElements>
                  <name>resolve</name>
                  <description>resolve</description>
                </pomElements>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <executions>
            <execution>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <executions>
            <execution>
              <goals>
                <goal>jar</goal>
              </goals>
              <configuration>
                <!-- The public packages. -->
                <sourceFileIncludes>
                  <include>dev/ratelimit/*.java</include>
                  <include>dev/ratelimit/client/*.java</include>
                  <include>dev/ratelimit/test/*.java</include>
                  <include>dev/ratelimit/reactive/*.java</include>
                </sourceFileIncludes>
                <doclint>all,-missing</doclint>
                <quiet>true</quiet>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>slow</id>
      <properties>
        <excludedGroups>no-such-tag</excludedGroups>
        <!-- These tests need the machine to themselves. -->
        <test.forks>1</test.forks>
      </properties>
    </profile>
    <profile>
      <id>fuzz</id>
      <properties>
        <skipTests>true</skipTests>
      </properties>
    </profile>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
    <profile>
      <id>formatter-for-jdk-25</id>
      <activation>
        <jdk>[25,26)</jdk>
      </activation>
      <properties>
        <google-java-format.version>1.30.0</google-java-format.version>
      </properties>
    </profile>
    <!-- Format, lint and nullness. These tools use javac's internals, so they run on the JDKs that they know. -->
    <profile>
      <id>lint</id>
      <activation>
        <jdk>[17,26)</jdk>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-Xlint:deprecation,unchecked</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${error-prone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>${nullaway.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne -Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR -XepOpt:NullAway:OnlyNullMarked=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne -Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>${spotless.version}</version>
            <configuration>
              <java>
                <includes>
                  <include>src/*/java/**/*.java</include>
                </includes>
                <googleJavaFormat>
                  <version>${google-java-format.version}</version>
                </googleJavaFormat>
              </java>
              <kotlin>
                <ktfmt>
                  <version>${ktfmt.version}</version>
                  <style>GOOGLE</style>
                </ktfmt>
              </kotlin>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
