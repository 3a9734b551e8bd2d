# A provider from a ConfigMap, which needs no network. To make one from a real release:
#   kubectl create configmap v1.13.3 --from-file=components=core-components.yaml --from-file=metadata=metadata.yaml
#   kubectl label configmap v1.13.3 release=cluster-api
apiVersion: v1
kind: ConfigMap
metadata:
  name: v1.13.3
  labels:
    release: cluster-api
data:
  metadata: |
    apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
    releaseSeries:
      - { major: 1, minor: 13, contract: v1beta2 }
  components: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: example-manager-role
    rules:
      - { apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list, watch] }
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: example-controller-manager
      namespace: example-system
    spec:
      selector:
        matchLabels: { app: example }
      template:
        metadata:
          labels: { app: example }
        spec:
          containers:
            - name: manager
              image: example.com/cluster-api-controller:v1.13.3
              args:
                - --feature-gates=MachinePool=${EXP_MACHINE_POOL:=false}
---
apiVersion: turtles-capi.cattle.io/v1alpha1
kind: CAPIProvider
metadata:
  name: cluster-api
spec:
  type: core
  fetchConfig:
    selector:
      matchLabels:
        release: cluster-api
  manager:
    syncPeriod: 5m
