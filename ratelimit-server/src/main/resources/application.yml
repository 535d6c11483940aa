spring:
  application:
    name: ratelimit-server
  main:
    banner-mode: off
  grpc:
    server:
      address: 127.0.0.1
      port: 9090
      # Room for Envoy's largest headers, in several descriptors.
      inbound.message.max-size: 1MB
      health.enabled: false
      observation.enabled: false
      reflection.enabled: false

server:
  address: 127.0.0.1
  port: 8080
  # The forwarding headers describe the proxy's request, not the one to this server.
  request.header.forwarded.strategy: none
  # Room for all that a proxy accepts from its client, and the URI once more.
  max-http-request-header-size: 128KB
  netty.max-initial-line-length: 64KB

management:
  server:
    address: 127.0.0.1
    port: -1
  endpoints.web.exposure.include: health, metrics, prometheus, ratelimit
