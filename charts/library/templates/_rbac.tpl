{{- define "pentad.rbac" -}}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .provider.serviceAccount }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . .provider.serviceAccountLabels .Values.serviceAccount.labels) | nindent 4 }}
  {{- with mergeOverwrite dict .provider.serviceAccountAnnotations (.Values.serviceAccount.annotations | default dict) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- include "pentad.boundRole" (list . "ClusterRole" "manager" .provider.clusterRules) }}
{{- include "pentad.boundRole" (list . "Role" "leader-election" .provider.namespaceRules) }}
{{- end }}
{{- end }}

{{/* A role and its binding to the controller. Takes (list $ kind purpose rules). */}}
{{- define "pentad.boundRole" -}}
{{- $root := index . 0 }}
{{- $kind := index . 1 }}
{{- $name := printf "%s-%s" $root.provider.prefix (index . 2) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}-role
  {{- if eq $kind "Role" }}
  namespace: {{ $root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "pentad.labels" $root | nindent 4 }}
rules: {{- index . 3 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}-rolebinding
  {{- if eq $kind "Role" }}
  namespace: {{ $root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "pentad.labels" $root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}-role
subjects:
  - kind: ServiceAccount
    name: {{ $root.provider.serviceAccount }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
