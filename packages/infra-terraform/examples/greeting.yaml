# Plans the module in modules/greeting, waits for approval, and writes its outputs to a Secret.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: modules
spec:
  interval: 1m
  # Your repository. The sandbox serves the folder `modules` beside this file instead.
  url: https://git.example.com/infrastructure/modules
  ref:
    branch: main
---
apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: greeting
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: modules
  path: ./greeting
  # Empty waits for you to put the ID of the plan here. "auto" applies every plan.
  approvePlan: ''
  storeReadablePlan: human
  destroyResourcesOnDeletion: true
  vars:
    - name: greeting
      value: Hello
  writeOutputsToSecret:
    name: greeting-outputs
