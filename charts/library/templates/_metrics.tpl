{{- define "pentad.metrics" -}}
{{- $monitor := .Values.metrics.serviceMonitor }}
{{- if and .provider.metrics (or .Values.metrics.enabled $monitor.enabled) }}
{{- $component := dict "app.kubernetes.io/component" "metrics" }}
{{- $labels := include "pentad.labelsWith" (list . $component) | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .provider.prefix }}-metrics-service
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector: {{- toYaml .provider.selector | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .provider.metrics.port }}
      targetPort: metrics
{{- if and .provider.metrics.secure .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .provider.prefix }}-metrics-reader
  labels: {{- include "pentad.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
{{- if $monitor.enabled }}
{{- $endpoint := dict "port" "metrics" }}
{{- if .provider.metrics.secure }}
  {{- /* The controller signs this certificate itself at each start, so there is no authority to trust. */}}
  {{- $_ := merge $endpoint (dict "scheme" "https" "tlsConfig" (dict "insecureSkipVerify" true) "bearerTokenFile" "/var/run/secrets/kubernetes.io/serviceaccount/token") }}
{{- end }}
{{- range $field, $value := $monitor.endpoint }}
  {{- if $value }}{{ $_ := set $endpoint $field $value }}{{ else }}{{ $_ := unset $endpoint $field }}{{ end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .provider.deployment }}
  namespace: {{ $monitor.namespace | default .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . $monitor.labels) | nindent 4 }}
  {{- with $monitor.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  namespaceSelector:
    matchNames: [{{ .Release.Namespace | quote }}]
  selector:
    matchLabels: {{- $monitor.matchLabels | default (pick $labels "app.kubernetes.io/instance" "app.kubernetes.io/component") | toYaml | nindent 6 }}
  {{- with $monitor.targetLabels }}
  targetLabels: {{- toYaml . | nindent 4 }}
  {{- end }}
  endpoints: {{- list $endpoint | toYaml | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
