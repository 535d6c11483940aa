# Two nodes on one Redis, behind a load balancer on localhost:8080. Build the jar first.

x-balancer-address: &balancer-address 172.29.80.2

x-node: &node
  image: eclipse-temurin:17-jre
  command: java -jar /app/sample-app-0.2.0.jar
  user: nobody
  volumes:
    - { type: bind, source: ./target, target: /app, read_only: true }
  environment:
    SPRING_PROFILES_ACTIVE: redis
    REDIS_HOST: redis
    # Not the whole subnet: its gateway is the address of clients on the host.
    RATELIMIT_TRUSTEDPROXIES: *balancer-address
  depends_on:
    redis: { condition: service_healthy }

services:
  redis:
    image: redis:7.4-alpine
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  node-1: *node
  node-2: *node

  balancer:
    image: haproxy:3.0-alpine
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    environment:
      LISTEN: ":8080"
      NODE_1: node-1:8080
      NODE_2: node-2:8080
    ports:
      - 127.0.0.1:8080:8080
    networks:
      default:
        ipv4_address: *balancer-address
    depends_on: [node-1, node-2]

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.80.0/24
          gateway: 172.29.80.1
          ip_range: 172.29.80.128/25 # so that no other container takes the balancer's address
