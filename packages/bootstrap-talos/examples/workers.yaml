# A template for a MachineDeployment, with a value that differs per machine and a credential that stays in a Secret.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfigTemplate
metadata:
  name: workers
spec:
  template:
    metadata:
      annotations:
        talos.bootstrap.cluster.x-k8s.io/patch-secrets: registry-login
        talos.bootstrap.cluster.x-k8s.io/substitute: 'true'
    spec:
      generateType: worker
      talosVersion: v1.12
      configPatches:
        - op: add
          path: /machine/install/disk
          value: /dev/sda
      strategicPatches:
        - |
          machine:
            nodeLabels:
              example.com/machine: '{{ machine.name }}'
---
apiVersion: v1
kind: Secret
metadata:
  name: registry-login
stringData:
  patch.yaml: |
    apiVersion: v1alpha1
    kind: RegistryAuthConfig
    name: registry.example.com
    username: nodes
    password: change-me
