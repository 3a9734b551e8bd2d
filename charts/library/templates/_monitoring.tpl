{{- define "pentad.monitoring" -}}
{{- $rule := .Values.metrics.prometheusRule }}
{{- if $rule.enabled }}
{{- /* The Prometheus Operator names a job after its Service. */}}
{{- $job := printf "job=%q" (printf "%s-metrics-service" .provider.prefix) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .provider.deployment }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . $rule.labels) | nindent 4 }}
spec: {{- .Files.Get "files/monitoring/alerts.yaml" | replace `job!=""` $job | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- $dashboard := .Values.metrics.dashboard }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .provider.prefix }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . $dashboard.labels) | nindent 4 }}
data:
  pentad.json: {{ .Files.Get "files/monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
