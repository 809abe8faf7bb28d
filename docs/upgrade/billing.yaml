# What runs in prod-2 besides. Its budget needs its only pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: invoices, namespace: billing}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: invoices}}
    spec: {nodeSelector: {role: web}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: keep-invoices, namespace: billing}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: invoices}}
