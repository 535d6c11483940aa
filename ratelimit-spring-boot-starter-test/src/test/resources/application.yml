spring.main.banner-mode: "off"
logging.level.root: warn
ratelimit:
  # The annotation overrides this, and the default store.
  enabled: false
  tiers:
    free: 2/min
    pro: 5/min
  policies:
    plan:
      paths: /api/**
    exports:
      limits: 1/month
    login:
      limits: 1/min
      ban: { after: 1, within: 1m, duration: 1h }
