# A made-up management cluster, cut down to the fields that matter here.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: canary-1, namespace: clusters, labels: {ring: canary}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-1-web, namespace: clusters}
spec:
  clusterName: canary-1
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-1-db, namespace: clusters}
spec:
  clusterName: canary-1
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: canary-2, namespace: clusters, labels: {ring: canary}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-2-web, namespace: clusters}
spec:
  clusterName: canary-2
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: canary-2-db, namespace: clusters}
spec:
  clusterName: canary-2
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-1, namespace: clusters, labels: {ring: prod}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-1-web, namespace: clusters}
spec:
  clusterName: prod-1
  replicas: 12
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-1-db, namespace: clusters}
spec:
  clusterName: prod-1
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-2, namespace: clusters, labels: {ring: prod}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-2-web, namespace: clusters}
spec:
  clusterName: prod-2
  replicas: 9
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-2-db, namespace: clusters}
spec:
  clusterName: prod-2
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-3, namespace: clusters, labels: {ring: prod}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-3-web, namespace: clusters}
spec:
  clusterName: prod-3
  replicas: 9
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-3-db, namespace: clusters}
spec:
  clusterName: prod-3
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod-4, namespace: clusters, labels: {ring: prod}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  platform: {type: AWS}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-4-web, namespace: clusters}
spec:
  clusterName: prod-4
  replicas: 6
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: web}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: m6i.xlarge}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: prod-4-db, namespace: clusters}
spec:
  clusterName: prod-4
  replicas: 3
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.20.8-multi"}
  nodeLabels: {role: db}
  management: {upgradeType: Replace}
  platform: {type: AWS, aws: {instanceType: r6i.2xlarge}}
