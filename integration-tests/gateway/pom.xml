<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ratelimit</groupId>
    <artifactId>integration-tests</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>gateway-tests</artifactId>
  <packaging>pom</packaging>
  <description>One test of the starter in Spring Cloud Gateway, run on each flavour's own class path</description>

  <modules>
    <module>webflux</module>
    <module>webmvc</module>
  </modules>
</project>
