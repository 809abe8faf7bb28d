apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: c, namespace: ns}
spec:
  release: {image: "registry.example.com/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: rolls, namespace: ns}
spec:
  clusterName: c
  replicas: 2
  release: {image: "registry.example.com/ocp-release:4.20.8-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: paused, namespace: ns}
spec:
  clusterName: c
  replicas: 2
  release: {image: "registry.example.com/ocp-release:4.20.8-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
  pausedUntil: "true"
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: configured, namespace: ns}
spec:
  clusterName: c
  replicas: 2
  release: {image: "registry.example.com/ocp-release:4.20.8-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.large}}
  config: [{name: absent-b}]
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: stray, namespace: ns}
spec:
  clusterName: absent
  replicas: 2
  release: {image: "registry.example.com/ocp-release:4.20.8-multi"}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.large}}
