# Every node that runs with this profile shares one count per caller.
ratelimit:
  store: redis

spring:
  data:
    redis:
      host: ${REDIS_HOST:localhost}
      port: ${REDIS_PORT:6379}
