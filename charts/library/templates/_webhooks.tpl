{{- define "pentad.webhooks" -}}
{{- if .provider.webhook }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pentad.metadata" (list . "webhook-service") | nindent 2 }}
spec:
  selector: {{- toYaml .provider.selector | nindent 4 }}
  ports:
    - port: 443
      targetPort: webhook-server
{{- if not .Values.webhooks.secretName }}
{{- include "pentad.certificate" . }}
{{- end }}
{{- range $type, $webhooks := pick .provider.webhook "mutating" "validating" }}
{{- if $webhooks }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $type }}WebhookConfiguration
metadata:
  name: {{ $.provider.prefix }}-{{ $type }}-webhook-configuration
  labels: {{- include "pentad.labels" $ | nindent 4 }}
  {{- with include "pentad.caInjection" $ }}
  annotations: {{- . | nindent 4 }}
  {{- end }}
webhooks:
  {{- range $webhooks }}
  - name: {{ .name }}
    admissionReviewVersions: [v1]
    clientConfig: {{- include "pentad.clientConfig" (list $ .path) | nindent 6 }}
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    {{- pick . "rules" "matchConditions" | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "pentad.certificate" -}}
{{- $issuer := .Values.webhooks.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "kind" "Issuer" "name" (printf "%s-selfsigned-issuer" .provider.prefix) }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "pentad.metadata" (list . "selfsigned-issuer") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "pentad.metadata" (list . "serving-cert") | nindent 2 }}
spec:
  dnsNames:
    - {{ .provider.prefix }}-webhook-service.{{ .Release.Namespace }}.svc
    - {{ .provider.prefix }}-webhook-service.{{ .Release.Namespace }}.svc.cluster.local
  issuerRef: {{- toYaml $issuer | nindent 4 }}
  secretName: {{ include "pentad.webhookSecret" . }}
{{- end }}

{{- define "pentad.webhookSecret" -}}
{{ .Values.webhooks.secretName | default (printf "%s-webhook-service-cert" .provider.prefix) }}
{{- end }}

{{- define "pentad.caInjection" -}}
{{- if not .Values.webhooks.secretName -}}
cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ .provider.prefix }}-serving-cert
{{- end }}
{{- end }}

{{/* How the API server reaches a webhook. Takes (list $ path). */}}
{{- define "pentad.clientConfig" -}}
{{- $root := first . -}}
service:
  name: {{ $root.provider.prefix }}-webhook-service
  namespace: {{ $root.Release.Namespace | quote }}
  path: {{ last . }}
{{- with $root.Values.webhooks.secretName }}
{{- $bundle := $root.Values.webhooks.caBundle | b64enc }}
{{- if not $bundle }}
  {{- $bundle = lookup "v1" "Secret" $root.Release.Namespace . | dig "data" "ca.crt" "" }}
{{- end }}
{{- if not $bundle }}
  {{- fail (printf "cannot read ca.crt of the Secret %s/%s: create it first, or set webhooks.caBundle" $root.Release.Namespace .) }}
{{- end }}
caBundle: {{ $bundle }}
{{- end }}
{{- end }}
