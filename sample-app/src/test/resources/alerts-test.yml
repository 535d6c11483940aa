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

  - name: an outage's backlog, dropped copies and a rolling deployment raise none of the other alerts
    interval: 1m
    input_series:
      - { series: 'ratelimit_degraded{job="shop", instance="a"}', values: 1x9 0x20 }
      - { series: 'ratelimit_replay_pending{job="shop", instance="a"}', values: 50x10 0x19 }
      - { series: 'ratelimit_degraded{job="shop", instance="b"}', values: 0x30 }
      - { series: 'ratelimit_replay_pending{job="shop", instance="b"}', values: 0x30 }
      - { series: 'ratelimit_memory_dropped_total{job="shop", kind="copy"}', values: 0+100x30 }
      - { series: 'ratelimit_memory_dropped_total{job="shop", kind="count"}', values: 0x30 }
      - { series: 'ratelimit_overloads_total{job="shop"}', values: 7x30 }
      - { series: 'ratelimit_overrides_ignored{job="shop"}', values: 2x5 0x24 }
      - { series: 'ratelimit_tiers_unknown_total{job="shop"}', values: 0+10x5 50x24 }
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[30m]))
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="RateLimitDegraded"}', value: 1 }]

  - name: a stuck replay, dropped counts, overloads, ignored overrides and unknown tiers each raise an alert
    interval: 1m
    input_series:
      - { series: 'ratelimit_degraded{job="shop", instance="a"}', values: 0x20 }
      - { series: 'ratelimit_replay_pending{job="shop", instance="a"}', values: 50x20 }
      - { series: 'ratelimit_memory_dropped_total{job="shop", kind="count"}', values: 0+100x20 }
      - { series: 'ratelimit_overloads_total{job="shop"}', values: 0+20x20 }
      - { series: 'ratelimit_overrides_ignored{job="shop", instance="a"}', values: 2x20 }
      - { series: 'ratelimit_overrides_ignored{job="shop", instance="b"}', values: 2x20 }
      - { series: 'ratelimit_tiers_unknown_total{job="shop"}', values: 0+10x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: RateLimitReplayStuck
        exp_alerts:
          - exp_labels: { job: shop, severity: warning }
            exp_annotations:
              summary: "shop: 50 count(s) from an outage have not reached Redis"
              description: A node that is killed now loses them. Check Redis's load and ratelimit_store_failures_total.
      - eval_time: 20m
        alertname: RateLimitCountsDropped
        exp_alerts:
          - exp_labels: { job: shop, severity: warning }
            exp_annotations:
              summary: "shop: 500 count(s) in use were dropped in five minutes"
              description: Their callers can spend that much again. Raise ratelimit.memory.max-size or max-keys.
      - eval_time: 20m
        alertname: RateLimitOverloaded
        exp_alerts:
          - exp_labels: { job: shop, severity: critical }
            exp_annotations:
              summary: "shop: a full queue turned 100 request(s) away in five minutes"
              description: They got 503. Look for a slow resolver or blocking handler, or add nodes.
      - eval_time: 20m
        alertname: RateLimitOverridesIgnored
        exp_alerts:
          - exp_labels: { job: shop, severity: warning }
            exp_annotations:
              summary: "shop: 2 override(s) name a policy or tier that is gone"
              description: Their callers have the ordinary limits. See the overrides in /actuator/ratelimit.
      - eval_time: 20m
        alertname: RateLimitTiersUnknown
        exp_alerts:
          - exp_labels: { job: shop, severity: warning }
            exp_annotations:
              summary: "shop: 50 charge(s) in five minutes had an unknown tier"
              description: Their callers get the default tier. The node's log names the unknown one.
