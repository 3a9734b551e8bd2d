{{- define "pentad.deployment" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .provider.deployment }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . .provider.selector .Values.deploymentLabels) | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- toYaml .provider.selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "pentad.labelsWith" (list . .provider.podLabels .Values.podLabels .provider.selector) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .provider.serviceAccount }}
      {{- range list "terminationGracePeriodSeconds" "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if get $.Values . }}
      {{- pick $.Values . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - {{- include "pentad.container" . | nindent 10 }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if .provider.webhook }}
        - name: cert
          secret:
            secretName: {{ include "pentad.webhookSecret" . }}
        {{- end }}
        {{- with concat .provider.volumes (.Values.volumes | default list) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "pentad.metadata" (list . "manager") | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml .provider.selector | nindent 6 }}
{{- end }}
{{- end }}

{{- define "pentad.container" -}}
{{- $mounts := concat .provider.volumeMounts (.Values.volumeMounts | default list) }}
{{- $mountPaths := list }}
{{- range $mounts }}{{ $mountPaths = append $mountPaths (clean .mountPath) }}{{ end -}}
name: {{ .Values.containerName | default "manager" }}
image: {{ include "pentad.image" (list . .Values.image) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{- include "pentad.args" . | nindent 2 }}
env: {{- include "pentad.env" . | nindent 2 }}
ports:
  - name: healthz
    containerPort: {{ .provider.healthPort }}
  {{- with .provider.metrics }}
  - name: metrics
    containerPort: {{ .port }}
  {{- end }}
  {{- with .provider.webhook }}
  - name: webhook-server
    containerPort: {{ .port }}
  {{- end }}
livenessProbe:
  httpGet: { path: /healthz, port: healthz }
  periodSeconds: 20
  timeoutSeconds: 10
readinessProbe:
  httpGet: { path: /readyz, port: healthz }
  periodSeconds: 5
  timeoutSeconds: 5
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  {{- if not (has "/tmp" $mountPaths) }}
  - name: tmp
    mountPath: /tmp
  {{- end }}
  {{- with .provider.webhook }}
  - name: cert
    mountPath: {{ .certDir }}
    readOnly: true
  {{- end }}
  {{- with $mounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "pentad.args" -}}
{{- $args := prepend .provider.args "--leader-elect" }}
{{- range .Files.Get "files/value-flags.yaml" | fromYamlArray }}
  {{- $value := $.Values }}
  {{- range .path }}{{ $value = get ($value | default dict) . }}{{ end }}
  {{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
  {{- if and $text (not (kindIs "invalid" $value)) }}
    {{- $args = append $args (printf "--%s=%s" .flag $text) }}
  {{- end }}
{{- end }}
{{- range $gate, $enabled := .Values.featureGates }}
  {{- $args = append $args (printf "--feature-gates=%s=%t" $gate $enabled) }}
{{- end }}
{{- concat $args (.Values.extraArgs | default list) | toYaml }}
{{- end }}

{{/* A later variable replaces an earlier one of its name: server-side apply refuses duplicates. */}}
{{- define "pentad.env" -}}
{{- $all := .provider.env }}
{{- range .provider.images }}
  {{- $all = append $all (dict "name" .env "value" (include "pentad.image" (list $ (get $.Values .entry).image))) }}
{{- end }}
{{- if kindIs "map" .Values.extraEnv }}
  {{- range $name, $value := .Values.extraEnv }}
    {{- $all = append $all (dict "name" $name "value" (kindIs "string" $value | ternary $value (toJson $value))) }}
  {{- end }}
{{- else }}
  {{- $all = concat $all (.Values.extraEnv | default list) }}
{{- end }}
{{- $names := list }}
{{- $byName := dict }}
{{- range $all }}
  {{- $names = append $names .name }}
  {{- $_ := set $byName .name . }}
{{- end }}
{{- $env := list }}
{{- range uniq $names }}{{ $env = append $env (get $byName .) }}{{ end }}
{{- toYaml $env }}
{{- end }}
