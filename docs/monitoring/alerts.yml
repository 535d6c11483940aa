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

      - alert: RateLimitReplayStuck
        # A backlog is normal while a node is degraded.
        expr: sum by (job) (ratelimit_replay_pending and ratelimit_degraded == 0) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }}: {{ $value }} count(s) from an outage have not reached Redis"
          description: A node that is killed now loses them. Check Redis's load and ratelimit_store_failures_total.

      - alert: RateLimitCountsDropped
        # Redis still has what a dropped copy held.
        expr: sum by (job) (increase(ratelimit_memory_dropped_total{kind="count"}[5m])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }}: {{ $value | printf "%.0f" }} count(s) in use were dropped in five minutes'
          description: Their callers can spend that much again. Raise ratelimit.memory.max-size or max-keys.

      - alert: RateLimitOverloaded
        expr: sum by (job) (increase(ratelimit_overloads_total[5m])) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.job }}: a full queue turned {{ $value | printf "%.0f" }} request(s) away in five minutes'
          description: They got 503. Look for a slow resolver or blocking handler, or add nodes.

      - alert: RateLimitOverridesIgnored
        # Every node holds the same overrides.
        expr: max by (job) (ratelimit_overrides_ignored) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }}: {{ $value }} override(s) name a policy or tier that is gone"
          description: Their callers have the ordinary limits. See the overrides in /actuator/ratelimit.

      - alert: RateLimitTiersUnknown
        expr: sum by (job) (increase(ratelimit_tiers_unknown_total[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }}: {{ $value | printf "%.0f" }} charge(s) in five minutes had an unknown tier'
          description: Their callers get the default tier. The node's log names the unknown one.
