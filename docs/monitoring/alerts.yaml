# Prometheus rules. A chart with `metrics.prometheusRule.enabled` installs them, with its own job for `job!=""`.
# Go controllers use the same metric names, so each rule is joined to one that only Pentad has.
groups:
  - name: pentad
    rules:
      - alert: PentadNoLeader
        expr: sum by (job, name) (leader_election_master_status) == 0 and on (job) pentad_informer_silence_seconds{job!=""}
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.job }} holds the Lease, so nothing is reconciled.
      - alert: PentadRunsFailing
        expr: >-
          sum by (job, controller) (increase(controller_runtime_reconcile_errors_total[30m])) > 0
          and on (job) pentad_informer_silence_seconds{job!=""}
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Runs of {{ $labels.controller }} keep failing. `kubectl get` shows each object's reason.
      - alert: PentadProgrammingError
        expr: >-
          increase(controller_runtime_reconcile_panics_total[30m]) > 0
          and on (job) pentad_informer_silence_seconds{job!=""}
        labels: { severity: warning }
        annotations:
          summary: A run of {{ $labels.controller }} hit a bug. The log has its stack.
      - alert: PentadQueueBacklog
        expr: sum by (job, controller) (workqueue_depth) > 50 and on (job) pentad_informer_silence_seconds{job!=""}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.controller }} is not keeping up. Raise its concurrency, or add a shard.'
      - alert: PentadApiServerFailing
        expr: >-
          sum by (job) (rate(rest_client_requests_total{code!~"2..|404|409"}[10m]))
          / sum by (job) (rate(rest_client_requests_total[10m])) > 0.2
          and on (job) pentad_informer_silence_seconds{job!=""}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of the API requests of {{ $labels.job }} fail. Check its roles and its network.
      - alert: PentadWebhookCertificateUnreadable
        expr: >-
          increase(certwatcher_read_certificate_errors_total[5m]) > 0
          and on (job) pentad_informer_silence_seconds{job!=""}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.job }} serves its last certificate, and will fail when that expires.'
  # Where the scrape adds a namespace of its own, Prometheus renames the object's to `exported_namespace`.
  - name: pentad-objects
    rules:
      - alert: PentadObjectFailing
        expr: pentad_object_failing{job!=""} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }}
            keeps failing. `kubectl get` shows the reason.
      - alert: PentadDeletionStuck
        expr: pentad_object_deleting_seconds{job!=""} > 2 * 3600
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }}
            has been deleting for over two hours.
      - alert: PentadApprovalOverdue
        expr: time() - pentad_approval_waiting_since_seconds{job!=""} > 3 * 86400
        labels: { severity: info }
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }}
            has had a plan waiting for over three days.
      - alert: PentadDrift
        expr: pentad_drift_detected{job!=""} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }}
            differs from what was applied.
      - alert: PentadCertificateExpiring
        expr: pentad_certificate_expiry_seconds{job!=""} - time() < 14 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }}
            depends on a certificate that expires within two weeks.
