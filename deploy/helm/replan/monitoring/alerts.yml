# The chart narrows each job="replan" to its own release.
groups:
  - name: replan
    rules:
      - alert: ReplanDown
        expr: absent(replan_store_healthy{job="replan"} == 1)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No server accepts writes, so new closures are not reaching vehicles.

      - alert: ReplanReplicaDown
        expr: up{job="replan"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: ReplanStoreFailing
        expr: replan_store_healthy{job="replan"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses writes because its store fails. Its log has the cause."

      - alert: ReplanServerErrors
        expr: >-
          sum by (instance) (rate(replan_errors_total{job="replan",code=~"INTERNAL|UNKNOWN|DATA_LOSS|UNAVAILABLE"}[5m]))
          / sum by (instance) (rate(replan_requests_total{job="replan"}[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fails over 1% of its requests."

      - alert: ReplanAtALimit
        expr: sum by (instance) (rate(replan_errors_total{job="replan",code="RESOURCE_EXHAUSTED"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing requests at a limit. Each error names it."

      - alert: ReplanSlowUpdates
        expr: >-
          histogram_quantile(0.99, sum by (instance, le)
          (rate(replan_request_seconds_bucket{job="replan",method="NavigateUpdate"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over 250 ms for 1% of updates. See its queue and commits."

      - alert: ReplanSlowStore
        expr: >-
          histogram_quantile(0.99, sum by (instance, le)
          (rate(replan_store_commit_seconds_bucket{job="replan"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over 100 ms for 1% of commits."

      - alert: ReplanShortOfSearchMemory
        expr: rate(replan_evictions_total{job="replan"}[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps dropping search state. Give it more memory."

      - alert: ReplanVehiclesWithoutRoutes
        expr: >-
          sum(rate(replan_answers_total{job="replan",outcome!~"found|partial"}[5m]))
          / sum(rate(replan_answers_total{job="replan"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of answers have no route. Look for a closure that was left in force.
