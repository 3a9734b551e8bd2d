{{- $_ := include "pentad.load" . }}
{{- $package := .Values.awsPackage }}
{{- $wanted := $package.install }}
{{- if and (kindIs "invalid" $wanted) (.Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1/OCIRepository") }}
  {{- /* Leaving it out of an upgrade would delete a source that objects may use. */}}
  {{- $existing := lookup "source.toolkit.fluxcd.io/v1" "OCIRepository" .Release.Namespace "aws-package" }}
  {{- $wanted = eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $existing) .Release.Name }}
{{- end }}
{{- if $wanted }}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {{- dict "name" "aws-package" "namespace" .Release.Namespace | toYaml | nindent 2 }}
  labels: {{- include "pentad.labels" . | nindent 4 }}
spec:
  url: {{ print "oci://" $package.repository | quote }}
  ref: { tag: {{ $package.tag | quote }} }
  interval: 1h0m0s
{{- end }}
{{- if .Values.eksSecurityGroupPolicy.create }}
{{- $app := get .provider.selector "app.kubernetes.io/name" }}
---
apiVersion: vpcresources.k8s.aws/v1beta1
kind: SecurityGroupPolicy
metadata:
  name: {{ $app }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labels" . | nindent 4 }}
  annotations:
    # EKS reads it only when a Pod is created.
    helm.sh/hook: pre-install,pre-upgrade
spec:
  securityGroups:
    groupIds: {{ toJson .Values.eksSecurityGroupPolicy.ids }}
  serviceAccountSelector:
    matchLabels: { app.kubernetes.io/name: {{ $app | quote }} }
{{- end }}
