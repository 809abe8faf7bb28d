# The upgrade: a new release for each control plane and each pool.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: canary-1, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-1-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-1-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: canary-2, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-2-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-2-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-1, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-1-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-1-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-2, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-2-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-2-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-3, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-3-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-3-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-4, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-4-web, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-4-db, namespace: clusters}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.21.2-multi"}
