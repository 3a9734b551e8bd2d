{{- /* For the kinds of Azure Service Operator that the controller's own role lacks. */}}
{{- $_ := include "pentad.load" . }}
{{- if .Values.rbac.create }}
{{- $name := printf "%s-aggregated" .provider.prefix }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-role
  labels: {{- include "pentad.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        cluster.x-k8s.io/aggregate-to-capz-manager: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-rolebinding
  labels: {{- include "pentad.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-role }
subjects:
  - kind: ServiceAccount
    name: {{ .provider.serviceAccount }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
