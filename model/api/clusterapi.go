package api

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// Cluster API's kinds, and the guest cluster's Nodes. A pool's MachineDeployment
// has the pool's name, as has the MachineSet of an in-place pool. A Node has its Machine's.
var (
	MachineDeployments = newMachineDeployments()
	MachineSets        = kube.NewKind[MachineSetMarks, MachineSetSpec, MachineSetStatus](kube.KindOptions{Resource: "machineset"})
	Machines           = kube.NewKind[kube.None, MachineSpec, MachineStatus](kube.KindOptions{Resource: "machine"})
	Nodes              = kube.NewKind[NodeMarks, NodeSpec, NodeStatus](kube.KindOptions{Resource: "node", API: kube.Remote})
)

type (
	// A MachineDeployment runs a pool that replaces its nodes.
	MachineDeployment = kube.Object[MachineDeploymentMarks, MachineDeploymentSpec, MachineDeploymentStatus]
	// A MachineSet keeps a number of Machines of one template.
	MachineSet = kube.Object[MachineSetMarks, MachineSetSpec, MachineSetStatus]
	// A Machine is owned by its MachineSet.
	Machine = kube.Object[kube.None, MachineSpec, MachineStatus]
	// A Node is a machine that has joined the guest cluster.
	Node = kube.Object[NodeMarks, NodeSpec, NodeStatus]
)

func newMachineDeployments() *kube.Kind[MachineDeploymentMarks, MachineDeploymentSpec, MachineDeploymentStatus] {
	k := kube.NewKind[MachineDeploymentMarks, MachineDeploymentSpec, MachineDeploymentStatus](kube.KindOptions{Resource: "machinedeployment"})
	// The conversion webhook keeps its snapshot in metadata, which status writes ignore.
	k.Admit = func(d *MachineDeployment) {
		d.Marks.Conversion = Conversion{
			Present: true, Desired: d.Spec.Replicas, Replicas: d.Status.Replicas, UpToDate: d.Status.Native.UpToDate,
			Available: d.Status.Native.Available, ObservedGeneration: d.Status.ObservedGeneration,
		}
	}
	return k
}

// A MachineTemplate is what machines are built from. Changing it starts a rollout.
type MachineTemplate struct {
	Version  Release
	UserData Hash // names the user-data Secret or, in plain Cluster API, the bootstrap template
	Infra    Hash // names the infrastructure template
	// InfraInputs is the content of that template and, in plain Cluster API, of both.
	InfraInputs kube.Map
	// RolloutAfter is the MachineDeployment's rollout.after, or zero. Each MachineSet keeps the value that it
	// was created under, so one that is older than a restart no longer matches. No policy has a say in it.
	RolloutAfter time.Duration
}

// Matches compares the references and the last restart, as Cluster API does.
func (t *MachineTemplate) Matches(o *MachineTemplate) bool {
	return t.UserData == o.UserData && t.Infra == o.Infra && t.Version == o.Version && t.RolloutAfter == o.RolloutAfter
}

// WorkloadMarks are what the operator notes on the MachineDeployment or
// MachineSet through which it runs a pool.
type WorkloadMarks struct {
	Paused    bool
	Autoscale Autoscale
	BuiltFrom BuiltFrom
}

// BuiltFrom is a rollout policy's record of the inputs behind a user-data hash.
// Operators that know nothing of it leave it as it is.
type BuiltFrom struct {
	UserData Hash
	Inputs   kube.Map
}

// MachineDeploymentMarks are a MachineDeployment's annotations.
type MachineDeploymentMarks struct {
	WorkloadMarks
	Revision   int32
	Conversion Conversion
}

// Conversion is the conversion-data annotation: the native counters as they
// were at the last write that was not to the status.
type Conversion struct {
	Present                                bool // and readable
	Desired, Replicas, UpToDate, Available int32
	ObservedGeneration                     int32
}

func (c Conversion) String() string {
	if !c.Present {
		return "none"
	}
	return fmt.Sprintf("%d of %d up to date at generation %d", c.UpToDate, c.Desired, c.ObservedGeneration)
}

// WorkloadSpec is what a MachineDeployment and a MachineSet have in common.
type WorkloadSpec struct {
	Replicas     int32
	Template     MachineTemplate
	DrainTimeout time.Duration
}

// MachineDeploymentSpec is what the operator asks of a MachineDeployment.
type MachineDeploymentSpec struct {
	WorkloadSpec
	OnDelete                 bool
	MaxSurge, MaxUnavailable Amount
}

// Limits resolves the surge and the number of machines that may be unavailable.
func (s *MachineDeploymentSpec) Limits() (surge, unavailable int32) {
	if s.OnDelete {
		return 0, 0
	}
	surge, unavailable = s.MaxSurge.Up(s.Replicas), s.MaxUnavailable.Down(s.Replicas)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, s.Replicas)
}

// MachineDeploymentStatus holds both families of counters.
type MachineDeploymentStatus struct {
	ObservedGeneration int32
	Paused             bool  // the controller has seen the annotation
	Replicas           int32 // deleting Machines included
	Legacy             LegacyCounters
	Native             NativeCounters
}

// LegacyCounters are those of API version v1beta1.
type LegacyCounters struct {
	Updated   int32 // the current MachineSet's Machines, booted or not
	Available int32 // Machines whose Node is Ready, draining or not
}

// NativeCounters are those of API version v1beta2: sums over every MachineSet.
// A counter that has not been set is negative.
type NativeCounters struct {
	Present                    bool
	UpToDate, Ready, Available int32
}

// MachineSetMarks are a MachineSet's annotations.
type MachineSetMarks struct {
	WorkloadMarks
	Revision int32
	NoCreate bool // an old set under OnDelete

	// These belong to in-place pools.
	Target, Current Hash
	MaxUnavailable  int32
	Upgrading       bool
	Degraded        bool
}

// MachineSetSpec is what is asked of a MachineSet.
type MachineSetSpec = WorkloadSpec

// MachineSetStatus counts a set's Machines.
type MachineSetStatus struct {
	ObservedGeneration int32
	Initialized        bool // it has a Paused condition
	Paused             bool
	Replicas           int32 // deleting ones included
	Available          int32 // also the number that are ready
	UpToDate           int32
	LegacyAvailable    int32
	// Failing stands for the conditions that a failed reconcile leaves. Writing them wakes the set before its back-off ends.
	Failing bool
}

// MachineSpec is what is asked of a Machine.
type MachineSpec struct {
	Set          string
	SetUID       kube.UID // its owner, at hand for counting
	Template     MachineTemplate
	DrainTimeout time.Duration
	// DeleteFirst is the delete-machine annotation: when its set shrinks, this Machine goes before any other.
	DeleteFirst bool
}

// MachineStatus is a Machine's phase and conditions.
type MachineStatus struct {
	Initialized bool // it has a Paused condition, which is written only where that takes time
	Provisioned bool
	Failed      bool // the provider has given up
	HasNode     bool // it has had one, which may be gone
	NodeReady   bool
	Ready       bool
	UpToDate    bool
	Unhealthy   bool // a health check has failed it
	Remediate   bool // and asks its MachineSet to delete it
	Draining    bool
	Drained     bool
	// ConditionsDue is true from a conflict that kept its conditions from saying that it is provisioned, until they do.
	ConditionsDue bool

	ProvisionedAt time.Duration
	DrainingSince time.Duration
}

// NodeMarks are the annotations through which a Node is updated in place.
type NodeMarks struct {
	Desired, Current Hash
	// Payload holds the inputs of Desired, which upstream passes in a ConfigMap.
	Payload           kube.Map
	Working, Degraded bool // the daemon's state; Done is neither
	// The daemon asks for a drain or an uncordon, and the drainer says which it did last.
	DrainRequested, DrainApplied bool
}

// Settled reports whether the Node is on its desired config, with nothing pending.
func (m NodeMarks) Settled() bool {
	return m.Desired == m.Current && !m.Working && !m.Degraded && !m.DrainRequested && !m.DrainApplied
}

// NodeSpec says whether a Node is cordoned.
type NodeSpec struct{ Unschedulable bool }

// NodeStatus is a Node's Ready condition.
type NodeStatus struct {
	Ready bool
	Since time.Duration // when Ready or Unreachable last changed
	// Unreachable is true if the condition is Unknown: the kubelet does not report, and stops no pod.
	Unreachable bool
}
