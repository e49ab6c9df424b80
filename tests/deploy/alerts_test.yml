# For `promtool test rules`. Each sample is a minute after the last.
rule_files: [../../deploy/helm/replan/monitoring/alerts.yml]

tests:
  - name: Of two replicas, only the ailing one raises alerts
    interval: 1m
    input_series:
      - {series: 'up{job="replan",instance="well"}', values: 1x30}
      - {series: 'up{job="replan",instance="ill"}', values: 0x30}
      - {series: 'replan_store_healthy{job="replan",instance="well"}', values: 1x30}
      - {series: 'replan_store_healthy{job="replan",instance="ill"}', values: 0x30}
      - {series: 'replan_requests_total{job="replan",instance="well"}', values: 0+1000x30}
      - {series: 'replan_requests_total{job="replan",instance="ill"}', values: 0+1000x30}
      - {series: 'replan_errors_total{job="replan",instance="well",code="NOT_FOUND"}', values: 0+500x30}
      - {series: 'replan_errors_total{job="replan",instance="well",code="UNAVAILABLE"}', values: 0+5x30}
      - {series: 'replan_errors_total{job="replan",instance="well",code="RESOURCE_EXHAUSTED"}', values: 0x25 9x4}
      - {series: 'replan_errors_total{job="replan",instance="ill",code="UNAVAILABLE"}', values: 0+20x30}
      - {series: 'replan_errors_total{job="replan",instance="ill",code="RESOURCE_EXHAUSTED"}', values: 0+1x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="well",method="NavigateUpdate",le="0.25"}', values: 0+995x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="well",method="NavigateUpdate",le="1"}', values: 0+1000x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="well",method="NavigateUpdate",le="+Inf"}', values: 0+1000x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="ill",method="NavigateUpdate",le="0.25"}', values: 0+980x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="ill",method="NavigateUpdate",le="1"}', values: 0+1000x30}
      - {series: 'replan_request_seconds_bucket{job="replan",instance="ill",method="NavigateUpdate",le="+Inf"}', values: 0+1000x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="well",le="0.1"}', values: 0+995x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="well",le="1"}', values: 0+1000x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="well",le="+Inf"}', values: 0+1000x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="ill",le="0.1"}', values: 0+980x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="ill",le="1"}', values: 0+1000x30}
      - {series: 'replan_store_commit_seconds_bucket{job="replan",instance="ill",le="+Inf"}', values: 0+1000x30}
      - {series: 'replan_evictions_total{job="replan",instance="well"}', values: 0+30x30}
      - {series: 'replan_evictions_total{job="replan",instance="ill"}', values: 0+120x30}
      - {series: 'replan_answers_total{job="replan",outcome="found"}', values: 0+50x30}
      - {series: 'replan_answers_total{job="replan",outcome="partial"}', values: 0+45x30}
      - {series: 'replan_answers_total{job="replan",outcome="no_route"}', values: 0+5x30}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ReplanReplicaDown",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanStoreFailing",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanServerErrors",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanAtALimit",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanSlowUpdates",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanSlowStore",instance="ill"}', value: 1}
          - {labels: '{alertname="ReplanShortOfSearchMemory",instance="ill"}', value: 1}

  - name: The only server loses its store, and then goes
    interval: 1m
    input_series:
      - {series: 'replan_store_healthy{job="replan",instance="only"}', values: 1 1 0 0 0 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="ReplanDown"}', value: 1}
          - {labels: '{alertname="ReplanStoreFailing",instance="only"}', value: 1}
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="ReplanDown"}', value: 1}

  - name: A closure strands a fifth of the fleet
    interval: 1m
    input_series:
      - {series: 'replan_store_healthy{job="replan"}', values: 1x20}
      - {series: 'replan_answers_total{job="replan",outcome="found"}', values: 0+80x20}
      - {series: 'replan_answers_total{job="replan",outcome="no_route"}', values: 0+20x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ReplanVehiclesWithoutRoutes"}', value: 1}
