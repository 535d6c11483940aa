# Nothing here refills while a test runs.
ratelimit:
  store: memory
  tiers:
    anonymous: 2/d
    free: 3/d
    pro: 10/d
  api-keys:
    acme: { key: acme-key, tier: pro }
    globex: { key: globex-key, tier: pro, billing-anchor: 2026-03-17 }
  exempt: 192.0.2.200, monitor
  blocked: 192.0.2.66, mallory
  policies:
    plan:
      paths: /api/**
      costs:
        - { paths: POST /api/search, cost: 4 }
    login:
      paths: [POST /login, /café]
      key: ip
      limits: 1/d
    reset:
      paths: /reset
      key: param:email
      limits: 1/d
    tenants:
      paths: /tenant
      key: header:X-Tenant
      limits: 1/d
    payments:
      paths: /payments
      limits: 100/d
      on-store-failure: deny
    paced:
      paths: /paced
      limits: 4/h queue 2
    jobs:
      limits: 1 concurrent, 5/d
    tokens:
      limits: 100/d
    logged:
      limits: 100/d
      algorithm: sliding-window-log
    quota:
      paths: /quota
      limits: 100/month
    bytes:
      limits: 10000000000/month
    trial:
      limits: 1/d
      shadow: true
