groups:
  - name: ratelimit
    rules:
      - alert: RateLimitRefusalsHigh
        # The floor keeps a few refusals on a quiet policy from raising it.
        expr: |
          (sum by (job, policy) (rate(ratelimit_decisions_total{outcome="rejected"}[5m])) > 1)
            / sum by (job, policy) (rate(ratelimit_decisions_total[5m]))
            > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }}: policy {{ $labels.policy }} refuses {{ $value | humanizePercentage }} of its requests"
          description: One caller may be flooding it, or the limit is too low. See /actuator/ratelimit.

      - alert: RateLimitStoreSlow
        # A mean, because the timer has no histogram by default.
        expr: |
          sum by (job) (rate(ratelimit_store_latency_seconds_sum[5m]))
            / sum by (job) (rate(ratelimit_store_latency_seconds_count[5m]))
            > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }}: a decision waits {{ $value | humanizeDuration }} for Redis on average"
          description: Requests take that much longer. Check Redis's load, the network and the nodes' CPU.

      - alert: RateLimitStoreFailing
        # The timer counts only answers, so answers plus failures are all that was asked.
        expr: |
          sum by (job) (rate(ratelimit_store_failures_total[5m]))
            / (
              sum by (job) (rate(ratelimit_store_failures_total[5m]))
                + sum by (job) (rate(ratelimit_store_latency_seconds_count[5m]))
            )
            > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }}: Redis fails {{ $value | humanizePercentage }} of the decisions that it is asked for"
          description: Redis keeps coming and going. The cause label of ratelimit_store_failures_total says why.

      - alert: RateLimitDegraded
        expr: sum by (job) (ratelimit_degraded) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }}: {{ $value }} node(s) are limiting without Redis"
          description: Each policy's on-store-failure is in force. The node's log names the cause and the fix.
