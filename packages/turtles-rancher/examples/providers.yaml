# Core and the AWS provider from GitHub, with a Rancher cloud credential and images from a mirror.
apiVersion: turtles-capi.cattle.io/v1alpha1
kind: ClusterctlConfig
metadata:
  name: clusterctl-config
  namespace: cattle-turtles-system
spec:
  images:
    - name: infrastructure-aws
      repository: registry.example.com/cluster-api
---
apiVersion: v1
kind: Namespace
metadata:
  name: cattle-capi-system
---
apiVersion: turtles-capi.cattle.io/v1alpha1
kind: CAPIProvider
metadata:
  name: cluster-api
  namespace: cattle-capi-system
spec:
  type: core
  enableAutomaticUpdate: true
---
apiVersion: v1
kind: Namespace
metadata:
  name: capa-system
---
apiVersion: turtles-capi.cattle.io/v1alpha1
kind: CAPIProvider
metadata:
  name: aws
  namespace: capa-system
spec:
  type: infrastructure
  credentials:
    rancherCloudCredential: my-aws-account
  deployment:
    replicas: 2
