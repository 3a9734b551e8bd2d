# Flux admits only Pods of its own namespace. These admit a controller in tofu-controller-system as well.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-tofu-controller-to-flux
  namespace: flux-system
spec:
  podSelector:
    matchExpressions:
      - { key: app, operator: In, values: [source-controller, notification-controller] }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: tofu-controller-system }
          podSelector:
            matchLabels: { app.kubernetes.io/name: tofu-controller }
      ports:
        - port: 9090
---
# Copy this one into any other namespace that holds Terraform objects and restricts ingress.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-tofu-controller-to-runners
  namespace: flux-system
spec:
  podSelector:
    matchExpressions:
      - { key: infra.contrib.fluxcd.io/runner-id, operator: Exists }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: tofu-controller-system }
          podSelector:
            matchLabels: { app.kubernetes.io/name: tofu-controller }
      ports:
        - port: grpc
