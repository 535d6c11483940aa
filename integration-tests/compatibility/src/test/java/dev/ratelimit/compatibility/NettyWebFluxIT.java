package dev.ratelimit.compatibility;

class NettyWebFluxIT extends StackContract {
  NettyWebFluxIT() {
    super(
        Node.without("tomcat(?!-embed-el)|undertow|jetty|servlet|webmvc|jedis|spring-security"),
        "Netty started");
  }
}
