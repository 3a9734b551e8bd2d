{{- define "pentad.adjust" }}
{{- if .Values.branchPlanner.enabled }}
  {{- fail "branchPlanner.enabled: this chart does not ship the branch planner. Run it as a Deployment of its own, and set branchPlanner.enabled=false" }}
{{- end }}

{{- /* The names that tofu-controller's chart gives a release, since cloud identities are bound to them. */}}
{{- if not .Values.fullnameOverride }}
  {{- $app := .Values.nameOverride | default "tofu-controller" }}
  {{- $name := contains $app .Release.Name | ternary .Release.Name (print .Release.Name "-" $app) | trunc 63 | trimSuffix "-" }}
  {{- $_ := mergeOverwrite .provider (dict "prefix" $name "deployment" $name "serviceAccount" (.Values.serviceAccount.name | default $name)) }}
{{- end }}

{{- $runner := .Values.runner }}
{{- if or $runner.installerImage (not (hasSuffix "infra-terraform-runner" $runner.image.repository)) }}
  {{- $beside := printf "%s-runner:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
  {{- $variable := dict "name" "RUNNER_INSTALLER_IMAGE" "value" ($runner.installerImage | default $beside) }}
  {{- $_ := set .provider "env" (append .provider.env $variable) }}
{{- end }}
{{- end }}
