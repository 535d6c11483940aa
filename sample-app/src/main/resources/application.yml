spring:
  application:
    name: invoices

ratelimit:
  store: memory
  tiers:
    anonymous: 20/min
    free: 100/min
    pro: 2000/min, 1000000/month soft, 5000000/month
  api-keys:
    hobby: { key: "${SAMPLE_FREE_KEY:free-demo-key}", tier: free }
    acme: { key: "${SAMPLE_PRO_KEY:pro-demo-key}", tier: pro }
  usage-path: /rate-limit
  clients:
    exchange-rates: { urls: "http://127.0.0.1:*/provider/**", limits: 5/s }
  policies:
    plan:
      paths: /api/**
      warn-at: 80%, 100%
    tokens: # reserved and settled in CompletionController
      limits: 200/min, 1000/month
      tiers:
        pro: 20000/min, 2000000/month soft, 4 concurrent
    reports: # used by @RateLimited in InvoiceController
      limits: 2/min
      tiers:
        pro: 30/min, 2 concurrent
    login: # one address that tries many accounts
      paths: POST /login
      key: ip
      limits: 10/15min
      algorithm: sliding-window-log
      count-status: 401
      on-store-failure: deny
    account: # many addresses that try one account
      paths: POST /login
      key: username
      limits: 5/15min
      algorithm: sliding-window-log
      on-store-failure: deny

    # Both must have room. They are small, so that a few calls with curl reach them.
    organisation:
      paths: /team/**
      key: claim:org_id
      limits: 5/hour
    member:
      paths: /team/**
      key: user
      limits: 3/hour

    provider: # the mock provider's own limit
      paths: /provider/**
      key: global
      limits: 5/s
      algorithm: sliding-window-log

    usage-path: # the home page reads it twice a second in each visible tab
      limits: 600/min

    # The home page compares the algorithms on one rate.
    token-bucket:
      paths: /playground/token-bucket
      limits: 10/10s
    leaky-bucket:
      paths: /playground/leaky-bucket
      limits: 10/10s queue 4 # a browser's six connections could never fill a longer queue
    fixed-window:
      paths: /playground/fixed-window
      limits: 10/10s
      algorithm: fixed-window
    sliding-window-log:
      paths: /playground/sliding-window-log
      limits: 10/10s
      algorithm: sliding-window-log
    sliding-window-counter:
      paths: /playground/sliding-window-counter
      limits: 10/10s
      algorithm: sliding-window-counter

sample:
  token-key: ${TOKEN_KEY:a-public-demo-key-that-protects-nothing}

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, prometheus, ratelimit
