package dev.ratelimit.compatibility;

class JettyJedisIT extends StackContract {
  JettyJedisIT() {
    super(
        Node.without(
            "tomcat(?!-embed-el)|undertow|lettuce|netty|reactor|webflux|graphql|spring-security"),
        "Jetty started");
  }
}
