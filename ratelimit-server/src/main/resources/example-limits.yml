# In force only while no tiers, policies or API keys are set.
ratelimit:
  store: memory
  tiers:
    anonymous: 20/min
    free: 100/min
    pro: 2000/min, 1000000/month
  api-keys:
    hobby: { key: free-demo-key, tier: free }
    acme: { key: pro-demo-key, tier: pro }
  policies:
    login:
      paths: POST /login
      key: ip
      limits: 5/15min
    reports:
      limits: 2/min
      tiers:
        pro: 30/min
