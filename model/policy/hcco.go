package policy

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// Mirror decides when the guest's copy of a KubeletConfig goes. Declare runs in
// the HyperShift operator, and the rest in the cluster's own config operator,
// which may ship another policy.
type Mirror interface {
	// Declare is called before the operator touches a pool's sources.
	Declare(context.Context, Intent) error
	// Copy brings the guest's copy of one source up to date.
	Copy(context.Context, Copy) error
	// Prune keeps or deletes a copy that has no source.
	Prune(context.Context, Stray) error
}

// An Intent is the source that the operator wants for a pool.
type Intent struct {
	Pool     *kube.Scope
	Name     string // empty for none
	Data     api.MirrorData
	Deleting bool // the pool is
}

// A Copy is a source to be mirrored.
type Copy struct {
	Source  *api.MirroredConfig
	Release api.Release // of the running config operator
}

// A Stray is a guest copy whose source is not in the cache.
type Stray struct {
	Copy    *api.MirroredConfig
	Sources []*api.MirroredConfig // all of the cluster's
}

// InPlace decides which nodes are updated next.
type InPlace interface {
	Stage(*Upgrade) Stage
	// Next is called while the stage is Busy. The upgrader gives the target to the
	// nodes that it returns, even if it also returns an error.
	Next(context.Context, *Upgrade) ([]*api.Node, error)
}

// An Upgrade is an in-place pool, as the upgrader's caches show it.
type Upgrade struct {
	Set      *api.MachineSet
	Machines []*api.Machine
	Nodes    []*api.Node // also of Machines that are being deleted; in no order, and the policy may sort them
}

// A Stage is how far an in-place upgrade has come.
type Stage uint8

// The stages.
const (
	Idle Stage = iota // there is nothing to do
	Busy
	Done // the upgrader is to record the target as reached
)
