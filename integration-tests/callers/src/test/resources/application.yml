spring:
  main.banner-mode: off
  graphql.websocket.path: /graphql
server:
  address: 127.0.0.1
  port: 0
  shutdown: immediate
logging.level.root: warn
ratelimit:
  redis.timeout: 10s
  tiers.free: 2/hour
  policies:
    plan.paths: /nowhere
    sockets: { paths: /sockets/**, limits: 1 concurrent }
