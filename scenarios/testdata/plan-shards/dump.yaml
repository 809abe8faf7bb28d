apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: c, namespace: ns, annotations: {hypershift.openshift.io/skip-release-image-validation: "true"}}
spec: {release: {image: "r:4.20.8"}, platform: {type: AWS}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: ahead, namespace: ns}
spec: {clusterName: c, management: {upgradeType: Replace}, replicas: 1, release: {image: "r:4.20.8"}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: paused, namespace: ns}
spec: {clusterName: c, management: {upgradeType: Replace}, replicas: 1, release: {image: "r:4.20.8"}, pausedUntil: "true"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: unreadable, namespace: ns}
spec: {clusterName: c, management: {upgradeType: Replace}, replicas: -1, release: {image: "r:4.20.8"}}
