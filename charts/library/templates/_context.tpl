{{/* Every object that follows from the provider's declaration. */}}
{{- define "pentad.all" -}}
{{- $_ := include "pentad.load" . }}
{{- include "pentad.crds" . }}
{{- include "pentad.rbac" . }}
{{- include "pentad.deployment" . }}
{{- include "pentad.webhooks" . }}
{{- include "pentad.policies" . }}
{{- include "pentad.metrics" . }}
{{- include "pentad.monitoring" . }}
{{- end }}

{{/* Sets .provider: files/provider.yaml, with the names that this release gives it. Prints nothing. */}}
{{- define "pentad.load" -}}
{{- $provider := .Files.Get "files/provider.yaml" | fromYaml }}
{{- $_ := set . "provider" $provider }}
{{- with .Values.fullnameOverride }}
  {{- /* Another release's Services and disruption budget must not select these Pods. */}}
  {{- if and (ne . $provider.deployment) (not $provider.releaseLabel) }}
    {{- $_ := set $provider.selector "control-plane" . }}
  {{- end }}
  {{- $_ := mergeOverwrite $provider (dict "prefix" . "deployment" . "serviceAccount" .) }}
{{- end }}
{{- with .Values.serviceAccount.name }}
  {{- $_ := set $provider "serviceAccount" . }}
{{- end }}
{{- with $provider.releaseLabel }}
  {{- $_ := set $provider.selector . $.Release.Name }}
{{- end }}
{{- if and .Values.nameOverride (hasKey $provider.selector "app.kubernetes.io/name") }}
  {{- $_ := set $provider.selector "app.kubernetes.io/name" .Values.nameOverride }}
{{- end }}
{{- if and $provider.webhook (not .Values.webhooks.enabled) }}
  {{- $_ := unset $provider "webhook" }}
  {{- $_ := set $provider "args" (append $provider.args "--webhook-port=0") }}
{{- end }}
{{- $_ := include "pentad.adjust" . }}
{{- end }}

{{/* A chart redefines this to change .provider from values of its own, or to refuse one. */}}
{{- define "pentad.adjust" }}{{ end }}

{{- define "pentad.labels" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default (get .provider.selector "app.kubernetes.io/name") | default .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
cluster.x-k8s.io/provider: {{ .provider.label }}
{{- end }}

{{/* The common labels and more. Takes (list $ labels...); the later ones win. */}}
{{- define "pentad.labelsWith" -}}
{{- $labels := include "pentad.labels" (first .) | fromYaml }}
{{- range rest . }}
  {{- range $key, $value := . }}
    {{- $_ := set $labels $key (toString $value) }}
  {{- end }}
{{- end }}
{{- toYaml $labels }}
{{- end }}

{{/* The metadata of a namespaced object. Takes (list $ suffix). */}}
{{- define "pentad.metadata" -}}
{{- $root := first . -}}
name: {{ $root.provider.prefix }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "pentad.labels" $root | nindent 2 }}
{{- end }}

{{/* An image's reference. Takes (list $ image). */}}
{{- define "pentad.image" -}}
{{- $image := last . -}}
{{ $image.repository }}:{{ $image.tag | default (first .).Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}
