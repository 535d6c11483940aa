package dev.ratelimit.compatibility;

class JettyJedisIT extends StackContract {
  JettyJedisIT() {
    super(
        Node.without("tomcat(?!-embed-el)|lettuce|netty|reactor|webflux|spring-security"),
        "Jetty started");
  }
}
