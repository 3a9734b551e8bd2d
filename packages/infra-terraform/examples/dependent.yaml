# Waits for greeting.yaml, takes one of its outputs as a variable, and applies without approval.
apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: badge
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: modules
  path: ./badge
  approvePlan: auto
  dependsOn:
    - name: greeting
  varsFrom:
    - kind: Secret
      name: greeting-outputs
      varsKeys: ['name:owner']
  enableInventory: true
