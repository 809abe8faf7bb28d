package api

import "github.com/rollsim/rollsim/sim/kube"

// The kinds of a Windows cluster. The two Secrets have the cluster's name, a
// MachineSet has its scope's, and a Node its Machine's.
var (
	WindowsKeys      = kube.NewKind[kube.None, kube.Map, kube.None](kube.KindOptions{Resource: "private-key", Plain: true, Stream: "Secret"})
	WindowsUserDatas = kube.NewKind[kube.None, kube.Map, kube.None](kube.KindOptions{Resource: "user-data", Plain: true, Stream: "Secret"})
	WindowsSets      = kube.NewKind[WindowsSetMarks, WindowsSetSpec, kube.None](kube.KindOptions{Resource: "machineset"})
	WindowsMachines  = kube.NewKind[kube.None, kube.None, WindowsMachineStatus](kube.KindOptions{Resource: "machine"})
	WindowsNodes     = kube.NewKind[WindowsNodeMarks, NodeSpec, NodeStatus](kube.KindOptions{Resource: "node"})
)

type (
	// A WindowsSecret holds Windows inputs. In the private key's Secret they are
	// what is wanted, the template included; in the user data, what instances boot from.
	WindowsSecret = kube.Object[kube.None, kube.Map, kube.None]
	// A WindowsSet is a Machine API MachineSet, or the ConfigMap that lists BYOH instances.
	WindowsSet = kube.Object[WindowsSetMarks, WindowsSetSpec, kube.None]
	// A WindowsMachine is a Machine API Machine.
	WindowsMachine = kube.Object[kube.None, kube.None, WindowsMachineStatus]
	// A WindowsNode is a Node that WMCO has configured.
	WindowsNode = kube.Object[WindowsNodeMarks, NodeSpec, NodeStatus]
)

// WindowsSetMarks tells the BYOH instances from a MachineSet.
type WindowsSetMarks struct{ BYOH bool }

// WindowsSetSpec is how many nodes a set should have.
type WindowsSetSpec struct{ Replicas int32 }

// A WindowsPhase is a Machine API phase. It is empty until the instance exists.
type WindowsPhase string

// The phases.
const (
	Provisioned WindowsPhase = "Provisioned"
	Running     WindowsPhase = "Running"
	Failed      WindowsPhase = "Failed"
)

// WindowsMachineStatus is a Machine's phase.
type WindowsMachineStatus struct {
	Phase WindowsPhase
	// BootedFrom is the user data that the instance was created with. Upstream
	// does not look, but could read it from the instance.
	BootedFrom kube.Map
}

// WindowsNodeMarks are WMCO's labels and annotations on a Node.
type WindowsNodeMarks struct {
	KeyHash        Hash   // blanked to ask for a replacement
	Version        string // of the WMCO that configured it; empty meanwhile
	RebootRequired bool
	Upgrading      bool // the label that serves as a slot
	BYOH           bool
}

// KeyHash returns the hash of the key among some Windows inputs.
func KeyHash(inputs kube.Map) Hash { return HashOf(inputs.Get(InputWindowsKey)) }
