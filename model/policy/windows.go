package policy

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// Windows decides which Windows nodes need replacing, and who may go down. One
// value serves all of WMCO's controllers.
type Windows interface {
	// Invalidate is called for each Node that is not BYOH, before the secret
	// controller stores new user data. An error ends that pass.
	Invalidate(context.Context, *api.WindowsNode) error
	// Outdated reports whether a configured Machine must be replaced.
	Outdated(Instance) bool
	// Begin is asked before every disruption. To refuse, return false and either an
	// error, which is retried with back-off, or nil once a retry has been arranged.
	Begin(context.Context, Disruption) (bool, error)
	// End is told once the Machine has been deleted, or the Node is back in service.
	End(context.Context, Disruption) error
	// Settle is told of a Node for which a controller has found nothing to do.
	Settle(context.Context, Instance) error
}

// An Instance is a Windows machine, as a controller has read it.
type Instance struct {
	kube.Key
	Machine *api.WindowsMachine // nil for BYOH, and in a reboot
	Node    *api.WindowsNode    // nil until it has been configured
	Wanted  kube.Map            // the Windows inputs
	Version string              // of the running WMCO
}

// A Disruption is something that takes an instance out of service.
type Disruption struct {
	Instance
	Reason Reason
}

// A Reason is a kind of disruption.
type Reason string

// The reasons.
const (
	ReplaceMachine   Reason = "replace"   // it is outdated
	DiscardMachine   Reason = "discard"   // it refuses WMCO's key
	UpgradeNode      Reason = "upgrade"   // another WMCO configured it
	ConfigureMachine Reason = "configure" // it is new, or was left half configured
	RebootNode       Reason = "reboot"
)
