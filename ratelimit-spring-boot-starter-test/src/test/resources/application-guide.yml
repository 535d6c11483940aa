# The settings in docs/guides/testing.md.
ratelimit:
  tiers:
    free: 100/min
    pro: 2000/min, 1000000/month
  api-keys:
    acme: { key: "${ACME_KEY}", tier: pro }
