package api

import "github.com/rollsim/rollsim/sim/kube"

// The ConfigMaps of KubeletConfig mirroring, and those that policies keep for themselves.
var (
	SourceConfigs = kube.NewKind[MirrorMarks, MirrorData, kube.None](kube.KindOptions{Resource: "source-configmap", Plain: true, Stream: "ConfigMap"})
	GuestConfigs  = kube.NewKind[MirrorMarks, MirrorData, kube.None](kube.KindOptions{Resource: "guest-configmap", Plain: true, API: kube.Remote})
	Records       = kube.NewKind[kube.None, kube.Map, kube.None](kube.KindOptions{Resource: "record", Plain: true, Stream: "ConfigMap"})
)

type (
	// A MirroredConfig is a KubeletConfig's source in the control plane's
	// namespace, or its copy in the guest cluster.
	MirroredConfig = kube.Object[MirrorMarks, MirrorData, kube.None]
	// A Record is a ConfigMap that only policies read and write.
	Record = kube.Object[kube.None, kube.Map, kube.None]
)

// MirrorMarks are a mirrored ConfigMap's labels. Its scope is its pool label.
type MirrorMarks struct {
	// Kubelet is the kubeletconfig-config label, which a stranger's ConfigMap lacks.
	Kubelet bool
}

// MirrorData is a mirrored ConfigMap's data.
type MirrorData struct{ Config string }
