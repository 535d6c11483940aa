spring:
  application.name: compatibility
  main.banner-mode: "off"
  cache.caffeine.spec: maximumSize=10
  # AOT processing has no database to ask.
  data.jdbc.dialect: h2

server:
  address: 127.0.0.1
  forward-headers-strategy: native
  # Fewer than wait in the queue below.
  tomcat.threads: { max: 2, min-spare: 1 }

ratelimit:
  # A crowded build machine does not reach this.
  redis.timeout: 20s
  tiers:
    free: 2/day
    pro: 5/day
  api-keys:
    # Not set while AOT processing runs.
    acme: { key: "${ACME_KEY}", tier: pro }
    hobby: { key: hobby-key, tier: free }
  policies:
    plan:
      paths: /invoices
    queue:
      paths: /queue
      limits: 4/hour queue 3
  clients:
    # Never called. With it, every stack and AOT processing have the hooks for HTTP clients.
    unused: { urls: "https://api.example.com/**", limits: 10/s }

management:
  endpoints.web.exposure.include: health, metrics, ratelimit
  endpoint.health.show-details: always
  endpoint.health.group.local.exclude: redis
  endpoint.ratelimit.access: unrestricted
