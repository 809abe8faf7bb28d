# What runs in each hosted cluster.
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: 6
  template:
    metadata: {labels: {app: storefront}}
    spec:
      nodeSelector: {role: web}
      containers: [{name: storefront, readinessProbe: {initialDelaySeconds: 30}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: storefront, namespace: shop}
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: storefront}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: shop}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: postgres}}
    spec:
      nodeSelector: {role: db}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: postgres}}}
      containers: [{name: postgres, readinessProbe: {initialDelaySeconds: 600}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: postgres, namespace: shop}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: postgres}}
