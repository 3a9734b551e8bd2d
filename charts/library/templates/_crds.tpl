{{/* CRDs are templates, since Helm never upgrades what lies in crds/. */}}
{{- define "pentad.crds" -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
  {{- $crd := $.Files.Get $path | fromYaml }}
  {{- $added := and $.provider.webhook (get ($.provider.webhookVersions | default dict) $crd.metadata.name) }}
  {{- if $added }}
    {{- $version := last $crd.spec.versions | deepCopy }}
    {{- $_ := set $version "name" $added.name }}
    {{- $_ := set $version "storage" false }}
    {{- $_ := set $version.schema.openAPIV3Schema.properties "status" $added.status }}
    {{- $_ := set $crd.spec "versions" (prepend $crd.spec.versions $version) }}
    {{- $_ := set $crd.metadata "labels" $added.labels }}
  {{- end }}
  {{- /* `clusterctl move` sees only the kinds whose CRD has this label. */}}
  {{- $labels := include "pentad.labelsWith" (list $ $crd.metadata.labels (dict "clusterctl.cluster.x-k8s.io" "")) | fromYaml }}
  {{- $annotations := merge (dict "helm.sh/resource-policy" "keep") ($crd.metadata.annotations | default dict) }}
  {{- if or $added (has $crd.metadata.name $.provider.convertedResources) }}
    {{- if not $.provider.webhook }}
      {{- fail (printf "%s needs its conversion webhook: set webhooks.enabled=true, or crds.install=false if another release serves it" $crd.metadata.name) }}
    {{- end }}
    {{- $clientConfig := include "pentad.clientConfig" (list $ "/convert") | fromYaml }}
    {{- $webhook := dict "conversionReviewVersions" (list "v1") "clientConfig" $clientConfig }}
    {{- $_ := set $crd.spec "conversion" (dict "strategy" "Webhook" "webhook" $webhook) }}
    {{- $_ := merge $annotations (include "pentad.caInjection" $ | fromYaml) }}
  {{- end }}
  {{- $_ := set $crd.metadata "labels" $labels }}
  {{- $_ := set $crd.metadata "annotations" $annotations }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
