{{/* Turns the Go chart's values into the library's, and into flags. */}}
{{- define "turtles.originalValues" }}
{{- $values := .Values }}
{{- if and $values.namespace (ne $values.namespace .Release.Namespace) }}
  {{- fail (printf "namespace is %s, but the release is in %s: install with --namespace %s" $values.namespace .Release.Namespace $values.namespace) }}
{{- end }}
{{- with $values.global.cattle.systemDefaultRegistry }}
  {{- $prefix := printf "%s/" (trimSuffix "/" .) }}
  {{- $_ := set $values.image "repository" (print $prefix (trimPrefix $prefix $values.image.repository)) }}
{{- end }}
{{- with $values.image.imagePullPolicy }}{{ $_ := set $values.image "pullPolicy" . }}{{ end }}
{{- if kindIs "map" $values.volumeMounts }}{{ $_ := set $values "volumeMounts" $values.volumeMounts.manager }}{{ end }}
{{- $pullSecrets := list }}
{{- range $values.imagePullSecrets }}
  {{- $pullSecrets = append $pullSecrets (kindIs "string" . | ternary (dict "name" .) .) }}
{{- end }}
{{- $_ := set $values "imagePullSecrets" $pullSecrets }}

{{- $args := .provider.args }}
{{- range $gate, $feature := $values.features }}
  {{- $args = append $args (printf "--feature-gates=%s=%t" $gate $feature.enabled) }}
{{- end }}
{{- $api := index $values "cluster-api-operator" "cluster-api" }}
{{- if $api.enabled }}
  {{- $args = append $args (printf "--core-provider=%s" (include "turtles.core" (list $api $pullSecrets))) }}
{{- end }}
{{- $_ := set .provider "args" $args }}
{{- $_ := set $values "extraArgs" (concat ($values.managerArguments | default list) ($values.extraArgs | default list)) }}
{{- end }}

{{/* The value of --core-provider. Takes (list values pullSecrets). */}}
{{- define "turtles.core" }}
{{- $api := first . }}
{{- $core := $api.core }}
{{- $spec := dict "enableAutomaticUpdate" $core.enableAutomaticUpdate "configSecret" (dict "name" ($api.configSecret.name | default $api.configSecret.defaultName)) }}
{{- with $core.version }}{{ $_ := set $spec "version" . }}{{ end }}
{{- with $core.fetchConfig.selector }}{{ $_ := set $spec "fetchConfig" (dict "selector" .) }}{{ end }}
{{- with $core.fetchConfig.url }}{{ $_ := set $spec "fetchConfig" (dict "url" .) }}{{ end }}
{{- $deployment := dict }}
{{- with last . }}{{ $_ := set $deployment "imagePullSecrets" . }}{{ end }}
{{- with $core.imageUrl }}{{ $_ := set $deployment "containers" (list (dict "name" "manager" "imageUrl" .)) }}{{ end }}
{{- with $deployment }}{{ $_ := set $spec "deployment" . }}{{ end }}
{{- dict "namespace" $core.namespace "spec" $spec | toJson }}
{{- end }}
