# For promtool, which runs the rules as they are published, on made-up series.
rule_files: [../../../../docs/monitoring/alerts.yml]

tests:
  - name: only a busy, enforced policy that keeps refusing raises an alert
    interval: 1m
    input_series:
      - { series: 'ratelimit_decisions_total{job="shop", policy="plan", outcome="allowed"}', values: 0+600x20 }
      - { series: 'ratelimit_decisions_total{job="shop", policy="plan", outcome="rejected"}', values: 0+400x20 }
      - { series: 'ratelimit_decisions_total{job="shop", policy="edge", outcome="allowed"}', values: 0+900x20 }
      - { series: 'ratelimit_decisions_total{job="shop", policy="edge", outcome="rejected"}', values: 0+100x20 }
      - { series: 'ratelimit_decisions_total{job="shop", policy="login", outcome="rejected"}', values: 0+5x20 }
      - { series: 'ratelimit_decisions_total{job="shop", policy="trial", outcome="shadow_rejected"}', values: 0+900x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: RateLimitRefusalsHigh, exp_alerts: [] }
      - eval_time: 20m
        alertname: RateLimitRefusalsHigh
        exp_alerts:
          - exp_labels: { job: shop, policy: plan, severity: warning }
            exp_annotations:
              summary: "shop: policy plan refuses 40% of its requests"
              description: One caller may be flooding it, or the limit is too low. See /actuator/ratelimit.

  - name: a short failover raises no alert
    interval: 1m
    input_series:
      - { series: 'ratelimit_degraded{job="shop"}', values: 0x4 1 0x15 }
      - { series: 'ratelimit_store_failures_total{job="shop", cause="timeout"}', values: 0x4 200x16 }
      - { series: 'ratelimit_store_latency_seconds_count{job="shop"}', values: 0+600x21 }
      - { series: 'ratelimit_store_latency_seconds_sum{job="shop"}', values: 0+1x4 200+1x16 }
    promql_expr_test:
      - expr: count(count_over_time(ALERTS{alertstate="pending"}[20m]))
        eval_time: 20m
        exp_samples: [{ labels: "{}", value: 3 }]
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
