package forecast

// The notes of a pool that its user keeps out of a topology's upgrade.
const (
	DeferredNote = "it keeps its version, and gets no other edit, while it has the annotation topology.cluster.x-k8s.io/defer-upgrade"
	HeldNote     = "it keeps its version, and gets no other edit, while it or an earlier pool has the annotation " +
		"topology.cluster.x-k8s.io/hold-upgrade-sequence"
)
