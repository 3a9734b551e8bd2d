{{- $_ := include "pentad.load" . }}
{{- $planner := .Values.branchPlanner }}
{{- if $planner.enabled }}
{{- if hasSuffix "flux-iac/branch-planner" $planner.image.repository }}
  {{- fail "branchPlanner.image names tofu-controller's planner. Remove it: ours is in the controller's image" }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $write := list "create" "update" "patch" "delete" }}
{{- $objects := dict "apiGroups" (list "infra.contrib.fluxcd.io") "resources" (list "terraforms") "verbs" $write }}
{{- $sources := dict "apiGroups" (list "source.toolkit.fluxcd.io") "resources" (list "gitrepositories") "verbs" $write }}
{{- include "pentad.boundRole" (list . "ClusterRole" "branch-planner" (list $objects $sources)) }}
{{- end }}

{{- $name := print (get .provider.selector "app.kubernetes.io/name") "-branch-planner" }}
{{- $selector := dict "app.kubernetes.io/name" $name "app.kubernetes.io/instance" .Release.Name }}
{{- $image := mergeOverwrite (deepCopy .Values.image) (pick $planner.image "pullPolicy") }}
{{- if $planner.image.repository }}
  {{- $image = $planner.image }}
{{- else if $planner.image.tag }}
  {{- $image = merge (dict "tag" $planner.image.tag) (omit $image "digest") }}
{{- end }}
{{- $namespaces := .Values.runner.serviceAccount.allowedNamespaces }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .provider.deployment }}-branch-planner
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pentad.labelsWith" (list . $selector $planner.deploymentLabels) | nindent 4 }}
spec:
  replicas: 1
  # tofu-controller's planner takes no Lease, so it has to stop first.
  strategy: { type: Recreate, rollingUpdate: null }
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "pentad.labelsWith" (list . .Values.podLabels $selector) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .provider.serviceAccount }}
      {{- range list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if get $.Values . }}
      {{- pick $.Values . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext: {{- toYaml ($planner.podSecurityContext | default .Values.podSecurityContext) | nindent 8 }}
      containers:
        - name: branch-planner
          image: {{ include "pentad.image" (list . $image) | quote }}
          imagePullPolicy: {{ $planner.image.pullPolicy }}
          args:
            - branch-planner
            - --leader-elect
            {{- with .Values.leaderElectionID }}
            - --leader-election-id={{ . }}-branch-planner
            {{- end }}
            - --polling-configmap={{ $planner.configMap }}
            - --polling-interval={{ $planner.pollingInterval }}
            - --branch-polling-interval={{ $planner.sourceInterval }}
            {{- if $namespaces }}
            - --allowed-namespaces={{ append $namespaces .Release.Namespace | uniq | join "," }}
            {{- end }}
            - --allow-cross-namespace-refs={{ .Values.allowCrossNamespaceRefs }}
            {{- with .Values.watchNamespace | default (.Values.watchAllNamespaces | ternary "" .Release.Namespace) }}
            - --namespace={{ . }}
            {{- end }}
            {{- with .Values.watchFilter }}
            - --watch-filter={{ . }}
            {{- end }}
            {{- with .Values.logLevel }}
            - --log-level={{ . }}
            {{- end }}
            - --log-encoding={{ .Values.logEncoding }}
          env: {{- include "pentad.env" . | nindent 12 }}
          ports:
            - { name: healthz, containerPort: {{ .provider.healthPort }} }
            - { name: metrics, containerPort: {{ .provider.metrics.port }} }
          livenessProbe:
            httpGet: { path: /healthz, port: healthz }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: healthz }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml ($planner.resources | default .Values.resources) | nindent 12 }}
          securityContext: {{- toYaml ($planner.securityContext | default .Values.securityContext) | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.volumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with .Values.volumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
