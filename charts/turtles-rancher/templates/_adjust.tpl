{{- define "pentad.adjust" }}
{{- with .Values.rancherKubeconfigSecret }}
  {{- $volume := dict "name" "rancher-kubeconfig" "secret" (dict "secretName" .) }}
  {{- $mount := dict "name" "rancher-kubeconfig" "mountPath" "/etc/rancher-kubeconfig" "readOnly" true }}
  {{- $_ := set $.provider "volumes" (append $.provider.volumes $volume) }}
  {{- $_ := set $.provider "volumeMounts" (append $.provider.volumeMounts $mount) }}
  {{- $_ := set $.provider "args" (append $.provider.args "--rancher-kubeconfig=/etc/rancher-kubeconfig/value") }}
{{- end }}
{{- include "turtles.originalValues" . }}
{{- if .Release.IsUpgrade }}{{ include "turtles.requireKept" . }}{{ end }}
{{- end }}

{{/* Stops an upgrade of the Go chart's release that would delete Cluster API core: Helm removes what a chart drops. */}}
{{- define "turtles.requireKept" }}
{{- $candidates := list (lookup "v1" "ConfigMap" .Release.Namespace "clusterctl-config") }}
{{- range list "cattle-capi-system" "capi-system" }}
  {{- $candidates = append $candidates (lookup "v1" "Namespace" "" .) }}
  {{- range (lookup "v1" "ConfigMap" . "").items }}
    {{- if hasPrefix "core-cluster-api-" .metadata.name }}{{ $candidates = append $candidates . }}{{ end }}
  {{- end }}
{{- end }}
{{- if not .Values.crds.install }}
  {{- range list "capiproviders" "clusterctlconfigs" }}
    {{- $name := printf "%s.turtles-capi.cattle.io" . }}
    {{- $candidates = append $candidates (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name) }}
  {{- end }}
{{- end }}
{{- $commands := list }}
{{- range compact $candidates }}
  {{- $annotations := .metadata.annotations | default dict }}
  {{- $isOurs := and (eq (get $annotations "meta.helm.sh/release-name") $.Release.Name) (eq (get $annotations "meta.helm.sh/release-namespace") $.Release.Namespace) }}
  {{- if and $isOurs (ne (get $annotations "helm.sh/resource-policy") "keep") }}
    {{- $place := empty .metadata.namespace | ternary "" (printf " -n %s" .metadata.namespace) }}
    {{- $commands = append $commands (printf "kubectl annotate%s %s %s helm.sh/resource-policy=keep" $place (lower .kind) .metadata.name) }}
  {{- end }}
{{- end }}
{{- if $commands }}
  {{- fail (printf "this upgrade would delete objects that Cluster API needs. First run:\n%s" (join "\n" $commands)) }}
{{- end }}
{{- end }}
