{{- $_ := include "pentad.load" . }}
{{- $account := .Values.runner.serviceAccount }}
{{- $name := $account.name | default "tf-runner" }}
{{- $namespaces := $account.allowedNamespaces }}
{{- if or $account.create $namespaces }}
  {{- $namespaces = append $namespaces .Release.Namespace | uniq }}
{{- end }}
{{- $labels := include "pentad.labels" . }}
{{- /* A runner that is applying needs its account and rights to save the state, also after an uninstall. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
{{- if and .Values.rbac.create $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tf-runner-role
  labels: {{- $labels | nindent 4 }}
  annotations: {{- toYaml $keep | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, patch, delete]
{{- if not $account.namespacedRoleBindings }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tf-runner-rolebinding
  labels: {{- $labels | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tf-runner-role }
subjects:
  {{- range $namespaces }}
  - { kind: ServiceAccount, name: {{ $name | quote }}, namespace: {{ quote . }} }
  {{- end }}
{{- end }}
{{- end }}

{{- range $namespace := $namespaces }}
{{- if $account.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ $namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{- merge (dict) ($account.annotations | default dict) $keep | toYaml | nindent 4 }}
{{- with $.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- if $.Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tf-runner-rolebinding
  namespace: {{ $namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{- toYaml $keep | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tf-runner-role }
subjects:
  - { kind: ServiceAccount, name: {{ $name | quote }}, namespace: {{ $namespace | quote }} }
{{- end }}
{{- if $.Values.usePodSubdomainResolution }}
---
apiVersion: v1
kind: Service
metadata:
  name: tf-runner
  namespace: {{ $namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A runner that is being ended still has a result to give.
  publishNotReadyAddresses: true
  selector:
    infra.contrib.fluxcd.io/terraform: {{ $namespace | quote }}
  ports:
    - { name: grpc, port: 30000, targetPort: grpc }
{{- end }}
{{- end }}
