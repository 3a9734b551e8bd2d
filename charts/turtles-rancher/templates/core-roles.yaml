{{- /* Rancher builds its own clusters through Cluster API core, whose role gathers those with this label. */}}
{{- if .Values.rbac.create }}
{{- $prefix := .Values.fullnameOverride | default .Chart.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-core-provisioning
  labels:
    cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [rke.cattle.io, rke-machine.cattle.io]
    resources: ["*"]
    verbs: ["*"]
{{- end }}
